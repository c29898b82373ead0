/* The DAPL stage from dat.conf to the findings, on doubles of libdat and of the verbs. */
#include <dlfcn.h>
#include <unistd.h>

#include "tests/unit/live_node.h"
#include "tests/unit/support.h"

#define ENTRY_OF(name, library, adapter)                                                                           \
	name " u2.0 nonthreadsafe default " library " dapl.2.0 \"" adapter "\" \"\""
#define ENTRY(name) ENTRY_OF(name, "libc.so.6", "mlx5_0 1") "\n"

static void start(const char *registry, const char *deadline)
{
	live_node_start();
	live_node_policy(formatted("export: dapl, env: {LIBDAT_DOUBLE_LOG: %s}, checks: {deadline: {ucx: %s}}",
				   scratch_path("log"), deadline));
	if (registry)
		scratch_write("etc/dat.conf", registry);
}

static void the_job_gets_only_entries_that_opened(NO_STATE)
{
	static const struct {
		const char *file, *findings, *message, *registry;
	} rows[] = {
		{ENTRY("a") ENTRY("b") ENTRY("a"), "", "", ENTRY("a") ENTRY("b")},
		{ENTRY("broken") ENTRY("a") ENTRY("broken2"), "", "", ENTRY("a")},
		{ENTRY_OF("b", "libc.so.6", "mlx4_0 1") "\n" ENTRY("a"), "warn dapl-stale", "first b", ENTRY("a")},
		{"b u2.0\n" ENTRY("a"), "warn dapl-stale", "line 1", ENTRY("a")},
		{ENTRY_OF("a", "libc.so.6", "mlx5_0 1") "\r\n", "warn dapl-stale", "CRLF", ENTRY("a")},
		{ENTRY("broken"), "fail dapl", "broken does not open: DAT_PROVIDER_NOT_FOUND", ""},
		{ENTRY_OF("broken", "libdaplomcm.so.9", "mlx5_0 1"), "fail dapl", "libdaplomcm.so.9: cannot open",
		 ""},
		{"", "fail dapl", "/etc/dat.conf has no entry for a job port", ""},
		{NULL, "fail dapl", "/etc/dat.conf is missing", ""},
		{ENTRY("broken") ENTRY("starved"), "unknown internal", "DAT_INSUFFICIENT_RESOURCES", ""},
		{ENTRY("hung"), "unknown probe-timeout", "libdat", ""},
	};

	foreach (rows) {
		const char *name = row->file ? row->file : "no file";

		start(row->file, strstr(name, "hung") ? "500ms" : "60s");

		struct checked checked = live_node_check(live_node_request());

		expect_text(name, checked.findings, row->findings);
		expect_part(name, checked.message, row->message);
		expect_text(name, checked.dapl.registry, row->registry);
		if (row->registry[0])
			expect_part(name, checked.settings, " I_MPI_DAPL_PROVIDER=a ");
		else
			expect_text(name, strstr(checked.settings, "I_MPI_DAPL"), NULL);
		/* A job that runs on must use the same fabric here as on its other nodes. */
		expect_number(name, strstr(checked.settings, " I_MPI_FABRICS=shm:dapl ") != NULL,
			      !text_starts(row->findings, "fail"));
	}
}

static void a_job_across_groups_prefers_the_provider_that_all_have(NO_STATE)
{
	start(ENTRY_OF("ucm", "libdaploucm.so.2", "mlx5_0 1") "\n" ENTRY_OF("scm", "libdaploscm.so.2", "mlx5_0 1"),
	      "60s");

	struct quick_request request = live_node_request();

	expect_text("one group", live_node_check(request).dapl.names, "ucm,scm");
	request.job_nodes = "cn1,old1";
	expect_text("two groups", live_node_check(request).dapl.names, "scm,ucm");
}

static void only_a_sure_result_of_the_same_entries_is_reused(NO_STATE)
{
	static const char *const rows[][3] = {
		{ENTRY("a"), ENTRY("a"), ""},
		{ENTRY("broken") ENTRY("a"), ENTRY("broken") ENTRY("a"), ""},
		{ENTRY("a"), ENTRY("b"), "b"},
		{ENTRY("broken"), ENTRY("broken"), ""},
		{ENTRY("starved") ENTRY("a"), ENTRY("starved") ENTRY("a"), "starved; a"},
	};

	foreach (rows) {
		start((*row)[0], "60s");
		live_node_check(live_node_request());
		assert_string_not_equal(take_log(), "");
		scratch_write("etc/dat.conf", (*row)[1]);
		live_node_check(live_node_request());
		expect_text((*row)[0], take_log(), (*row)[2]);
	}
}

static void only_a_users_check_follows_dat_override(NO_STATE)
{
	start(ENTRY("a"), "60s");

	struct quick_request request = live_node_request();

	scratch_write("own.conf", ENTRY("own"));
	setenv("DAT_OVERRIDE", scratch_path("own.conf"), 1);
	expect_text("a job", live_node_check(request).dapl.names, "a");
	request.is_for_user = true;
	expect_text("a user", live_node_check(request).dapl.names, "own");
	unsetenv("DAT_OVERRIDE");
}

static void root_opens_no_provider_that_others_can_change(NO_STATE)
{
	if (geteuid() != 0)
		skip();
	start(NULL, "60s");
	scratch_write("libdaploucm.so.2", "");
	scratch_write("etc/dat.conf", formatted(ENTRY_OF("a", "%s", "mlx5_0 1"), scratch_path("libdaploucm.so.2")));
	assert_int_equal(chown(scratch_path("libdaploucm.so.2"), 1, 1), 0);

	struct checked checked = live_node_check(live_node_request());

	expect_text("findings", checked.findings, "unknown policy");
	expect_part("message", checked.message, "libdaploucm.so.2 belongs to uid 1");
	expect_text("opened", take_log(), "");
}

/* Once it is loaded, the loader gives it to whoever asks for libdat by name. */
static int load_double(NO_STATE)
{
	return dlopen(double_path("libdat2.so.2"), RTLD_NOW) ? 0 : -1;
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(the_job_gets_only_entries_that_opened),
		TEST(a_job_across_groups_prefers_the_provider_that_all_have),
		TEST(only_a_sure_result_of_the_same_entries_is_reused),
		TEST(only_a_users_check_follows_dat_override),
		TEST(root_opens_no_provider_that_others_can_change),
	};

	return cmocka_run_group_tests(tests, load_double, NULL);
}
