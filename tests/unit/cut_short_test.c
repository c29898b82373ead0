/* No policy that we write or show loads once it is cut short. Run from the repository's root. */
#include <glob.h>
#include <limits.h>
#include <unistd.h>

#include "tests/unit/support.h"
#include "util/child.h"
#include "util/clock.h"
#include "util/file.h"

enum { ALLOWED_MS = 60000 };

/* The end of the last line is no part of the policy. */
static void expect_only_the_whole_to_load(const char *name, const char *text, size_t size)
{
	struct error error;

	assert_true(size > 0 && text[size - 1] == '\n');
	for (size_t length = 0; length <= size; length++) {
		char *part = memory_check(strndup(text, length));
		struct policy *policy = policy_parse(name, part, length, &error);

		if ((policy != NULL) != (length >= size - 1))
			expect_text(name, policy ? part : error.text, policy ? "an error" : "a policy");
		policy_free(policy);
		free(part);
	}
}

static void run_program(void *arguments, int out)
{
	char own[PATH_MAX], program[PATH_MAX];

	if (realpath("/proc/self/exe", own) && dup2(out, STDOUT_FILENO) >= 0)
		execv(file_beside(own, "../../../fabric-check", program), arguments);
}

static void expect_of_init(const char *option, const char *path, const char *remark)
{
	const char *arguments[] = {"fabric-check", "policy", "init", option, scratch_path(path), NULL};
	struct child child;

	child_start(&child, run_program, arguments);
	child_await(&child, 1, clock_now_ms() + ALLOWED_MS);
	expect_part(option, formatted("%.*s", (int)child.length, child.output), remark);
	expect_only_the_whole_to_load(option, child.output, child.length);
	child_free(&child);
}

static void write_node(const char *name, const char *state)
{
	const char *device = formatted("fleet/%s/sys/class/infiniband/mlx5_0", name);

	scratch_write(formatted("%s/fw_ver", device), "20.31.1014\n");
	scratch_write(formatted("%s/ports/1/link_layer", device), "InfiniBand\n");
	scratch_write(formatted("%s/ports/1/rate", device), "200 Gb/sec (4X HDR)\n");
	scratch_write(formatted("%s/ports/1/state", device), state);
}

static void what_init_writes(NO_STATE)
{
	write_node("cn1", "4: ACTIVE\n");
	write_node("cn2", "1: DOWN\n");
	scratch_write("nhc.conf", "* || check_hw_ib 200\n* || check_hw_eth ib0\n");
	expect_of_init("--sysroot", "fleet/cn1", "rate: 200");
	expect_of_init("--captures", "fleet", "# outlier cn2");
	expect_of_init("--from-nhc", "nhc.conf", "# left line 2");
}

static void expect_of_files(const char *pattern, void (*expect)(const char *name, const char *text, size_t size))
{
	struct error error;
	glob_t files;
	size_t size;

	assert_int_equal(glob(pattern, GLOB_BRACE, NULL, &files), 0);
	for (size_t i = 0; i < files.gl_pathc; i++) {
		char *text = memory_check(file_read_whole(files.gl_pathv[i], POLICY_MOST_BYTES, &size, &error));

		expect(files.gl_pathv[i], text, size);
		free(text);
	}
	globfree(&files);
}

static void the_examples(NO_STATE)
{
	expect_of_files("{etc,contrib/lab/guest}/*.yaml", expect_only_the_whole_to_load);
}

static void expect_of_blocks(const char *name, const char *text, size_t size)
{
	static const char opening[] = "```yaml\n";

	(void)size;
	while ((text = strstr(text, opening))) {
		text += strlen(opening);

		const char *block = formatted("%.*s", (int)(strstr(text, "```") - text), text);

		if (strstr(block, "version:"))
			expect_only_the_whole_to_load(name, block, strlen(block));
	}
}

static void the_policies_in_the_manual(NO_STATE)
{
	expect_of_files("{.,docs,man}/*.md", expect_of_blocks);
}

int main(void)
{
	const struct CMUnitTest tests[] = {TEST(what_init_writes), TEST(the_examples),
					   TEST(the_policies_in_the_manual)};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
