/* Only root can make the files that these need. */
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "record/state.h"
#include "tests/unit/support.h"
#include "util/trust.h"

static void make_tree(void)
{
	if (geteuid() != 0)
		skip();
	scratch_empty();
	scratch_write("real/inner/file", "");
	scratch_link("links/relative", "../real/inner");
	scratch_link("links/absolute", scratch_path("links/relative"));
	scratch_link("links/loop", "loop");
}

static void expect_remedy(const char *row, const char *path, const char *command, const char *bad_node)
{
	struct distrust why;

	expect_number(row, trust_path(scratch_path(path), &why), !command);
	if (!command)
		return;
	expect_part(row, why.remedy, command);
	expect_text(row, strrchr(why.remedy, '/'), strrchr(scratch_path(bad_node), '/'));
	expect_part(row, why.error.text, strrchr(why.remedy, ' ') + 1);
}

static void every_step_on_the_way_counts(NO_STATE)
{
	static const struct {
		const char *changed;
		mode_t mode; /* 0 gives it to a user instead */
		const char *remedy;
	} rows[] = {
		{"real/inner/file", 0644, NULL},
		{"real/inner/file", 0664, "chmod go-w"},
		{"real/inner/file", 0646, "chmod go-w"},
		{"real/inner/file", 01666, "chmod go-w"},
		{"real/inner/file", 0, "chown -h root"},
		{"real", 0775, "chmod go-w"},
		{"real", 01777, NULL},
		{"real", 0, "chown -h root"},
		{"links", 0757, "chmod go-w"},
		{"links/relative", 0, "chown -h root"},
	};

	foreach (rows) {
		const char *name = formatted("%s %o", row->changed, row->mode);

		make_tree();
		assert_int_equal(row->mode ? chmod(scratch_path(row->changed), row->mode)
					   : lchown(scratch_path(row->changed), 1, 1),
				 0);
		expect_remedy(name, "links/absolute/./file", row->remedy, row->changed);
	}
}

static void a_sticky_folder_may_only_lie_on_the_way(NO_STATE)
{
	struct distrust why;

	make_tree();
	assert_int_equal(chmod(scratch_path("real"), 01777), 0);
	assert_false(trust_path(scratch_path("real"), &why));
	assert_false(trust_path(formatted("%s/.", scratch_path("real")), &why));
	assert_false(trust_path(formatted("%s/..", scratch_path("real/inner")), &why));
	assert_true(trust_path_if_present(scratch_path("real/inner/absent"), &why));
	assert_false(trust_path_if_present(scratch_path("real/absent"), &why));
	expect_part("absent", why.error.text, "others could make it");
}

static void a_relative_path_is_followed_from_the_root(NO_STATE)
{
	struct distrust why;

	make_tree();
	assert_int_equal(chdir(scratch_path("real/inner")), 0);
	expect_number("closed", trust_path("file", &why), true);
	assert_int_equal(chmod("..", 0777), 0);
	expect_number("open above", trust_path("file", &why), false);
	assert_int_equal(chdir("/"), 0);
}

static void what_cannot_be_followed_is_not_trusted(NO_STATE)
{
	struct distrust why;

	make_tree();
	assert_false(trust_path_if_present(scratch_path("links/loop"), &why));
	assert_int_equal(why.cause, ELOOP);
	assert_false(trust_path_if_present(formatted("/%5000d", 1), &why));
	assert_int_equal(why.cause, ENAMETOOLONG);
}

static void a_state_folder_is_made_and_must_be_roots_alone(NO_STATE)
{
	make_tree();

	struct state state = {STATE_WRITE, scratch_path("real/state"), "cn1"};
	struct error error;

	assert_true(state_prepare(&state, &error));
	assert_int_equal(chmod(scratch_path("real"), 0775), 0);
	assert_false(state_prepare(&state, &error));
	expect_part("above it", error.text, formatted("others can write to %s,", scratch_path("real")));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(every_step_on_the_way_counts),
		TEST(a_sticky_folder_may_only_lie_on_the_way),
		TEST(a_relative_path_is_followed_from_the_root),
		TEST(what_cannot_be_followed_is_not_trusted),
		TEST(a_state_folder_is_made_and_must_be_roots_alone),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
