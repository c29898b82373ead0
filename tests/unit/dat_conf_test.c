/* dat.conf as we read it, and as the installed libdat does. */
#include "policy/dat_conf.h"

#include <dlfcn.h>

#include "tests/unit/support.h"
#include "util/child.h"
#include "util/file.h"

#define KIND " u2.0 nonthreadsafe default "
#define PROVIDER "libdaploscm.so.2 dapl.2.0 "
#define REST KIND PROVIDER "\"mlx4_0 1\" \"\""
#define THEN_B "\nb" REST "\n"

enum { MOST_ENTRIES = 8 };

static const struct {
	const char *text, *names;
	int first_bad_line;
} files[] = {
	{"", "", 0},
	{"a" REST, "a", 0},
	{"# comment\n\n \ta" REST " # comment" THEN_B, "a b", 0},
	{"a#1" REST THEN_B, "a#1 b", 0},
	{"\"a \\\"1\"" REST THEN_B, "a \"1 b", 0},
	{"a u2.0 threadsafe_x defaults " PROVIDER "\"mlx4_0 1\" x" THEN_B, "a b", 0},
	{"a u2.0 nonthreadsafe nondefault " PROVIDER "\"mlx4_0 1\" \"\"" THEN_B, "b", 0},
	{"a k2.0 nonthreadsafe default " PROVIDER "\"mlx4_0 1\" \"\"" THEN_B, "b", 0},
	{"a" KIND PROVIDER "\"mlx4_0 1\"" THEN_B, "b", 1},
	{"\na" REST " ninth" THEN_B, "b", 2},
	{"a" KIND "\\\n" PROVIDER "\"mlx4_0 1\" \"\"" THEN_B, "b", 1},
	{"a 2.0 nonthreadsafe default " PROVIDER "\"mlx4_0 1\" \"\"" THEN_B, "b", 1},
	{"a u2.0 safe default " PROVIDER "\"mlx4_0 1\" \"\"" THEN_B, "b", 1},
	{"a" KIND "libdaploscm.so.2 dapl \"mlx4_0 1\" \"\"" THEN_B, "b", 1},
	{"b" REST "\na" KIND PROVIDER "\"mlx4_0 1\" \"open\\", "b", 2},
};

static const char *names_in(const char *text, size_t *first_bad_line)
{
	struct dat_conf conf;
	char names[256] = "";

	dat_conf_parse(text, &conf);
	for (size_t i = 0; i < conf.count; i++)
		TEXT_JOIN(names, " ", conf.entries[i].name);
	*first_bad_line = conf.first_bad_line;
	arena_free(&conf.arena);
	return formatted("%s", names);
}

static void skips_what_libdat_refuses_and_reads_on(NO_STATE)
{
	size_t bad_line;

	foreach (files) {
		expect_text(row->text, names_in(row->text, &bad_line), row->names);
		expect_number(row->text, (int64_t)bad_line, row->first_bad_line);
	}
	assert_string_equal(names_in(formatted("%0256d" REST THEN_B, 0), &bad_line), "b");
	/* libdat gives no answer at all on this one. */
	assert_string_equal(names_in("a u2 threadsafe default " PROVIDER "\"mlx4_0 1\" x" THEN_B, &bad_line), "b");
	/* libdat lists this one, but its provider never registers. */
	assert_string_equal(names_in("a" KIND PROVIDER "mlx4_0 \"\"" THEN_B, &bad_line), "b");
}

static void list_with_libdat(void *path, int out)
{
	static struct {
		char name[256];
		uint32_t major, minor, is_thread_safe;
	} entries[MOST_ENTRIES];
	void *pointers[MOST_ENTRIES];
	char names[256] = "";
	int count = 0;

	setenv("DAT_OVERRIDE", path, 1);

	void *library = dlopen("libdat2.so.2", RTLD_NOW);
	uint32_t (*list)(int, int *, void **) = library ? dlsym(library, "dat_registry_list_providers") : NULL;

	if (!list)
		return;
	for (size_t i = 0; i < MOST_ENTRIES; i++)
		pointers[i] = &entries[i];
	list(MOST_ENTRIES, &count, pointers);
	for (int i = 0; i < count; i++)
		TEXT_JOIN(names, " ", entries[i].name);
	file_write_all(out, names, sizeof(names));
}

static void the_installed_libdat_agrees(NO_STATE)
{
	foreach (files) {
		char names[256] = "no libdat";

		scratch_write("dat.conf", row->text);
		child_ask(list_with_libdat, scratch_path("dat.conf"), AMPLE_MS, names, sizeof(names));
		if (row == files && text_equal(names, "no libdat"))
			skip();
		expect_text(row->text, names, row->names);
	}
}

static void reads_a_file_from_windows_and_says_so(NO_STATE)
{
	static const char *const rows[] = {"a" REST "\r\n", "a" REST "\r\r\n", "# remark\ra" REST "\r",
					   "\xef\xbb\xbf"
					   "a" REST "\n"};

	foreach (rows) {
		struct dat_conf conf;

		dat_conf_parse(*row, &conf);
		expect_number(*row, conf.has_windows_form, true);
		expect_text(*row, conf.count == 1 ? conf.entries[0].line : NULL, "a" REST);
		arena_free(&conf.arena);
	}
}

static void an_entry_fits_by_device_and_port_or_by_interface(NO_STATE)
{
	static const struct {
		const char *provider, *adapter, *port;
		bool fits;
	} rows[] = {
		{"oscm", "mlx5_0 1", "ok", true},
		{"oucm", "mlx5_0 0x1", "no-ipoib", true},
		{"oscm", "mlx5_0 2", "ok", false},
		{"oscm", "mlx5_01 1", "ok", false},
		{"oscm", "ib0 1", "ib0", false},
		{"ofa", "ib0 0", "ib0", true},
		{"ofa", "ib1 0", "ib0", false},
		{"ofa", "ib0 0", "ib0+ipoib-down", false},
		{"ofa", "ib0 0", "ib0+roce+no-ipoib", true},
		{"ofa", " 0", "ok", false},
		{"ofa", "10.0.0.1 0", "ib0", true},
		{"ofa", "10.0.0.2 0", "ib0", false},
	};

	foreach (rows) {
		struct port_facts *port = node_from(row->port)->ports;
		struct dat_conf conf;

		port->link.ipv4_known = true;
		memcpy(port->link.ipv4, (uint8_t[]){10, 0, 0, 1}, sizeof(port->link.ipv4));
		dat_conf_parse(
			formatted("a" KIND "libdapl%s.so.2 dapl.2.0 \"%s\" \"\"", row->provider, row->adapter),
			&conf);
		assert_int_equal(conf.count, 1);
		expect_number(conf.entries->line, dat_entry_fits(conf.entries, port), row->fits);
		arena_free(&conf.arena);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(skips_what_libdat_refuses_and_reads_on),
		TEST(the_installed_libdat_agrees),
		TEST(reads_a_file_from_windows_and_says_so),
		TEST(an_entry_fits_by_device_and_port_or_by_interface),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
