/* Middleware that an installer's account owns, on doubles. Each double writes a log, whose owner shows who ran it.
 */
#include <dlfcn.h>
#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

#include "probe/installer.h"
#include "probe/trace.h"
#include "probe/ucx/trial.h"
#include "tests/unit/live_node.h"
#include "tests/unit/support.h"
#include "util/child.h"
#include "util/file.h"

enum { OWNER = 4242, NOT_RUN = -1 };

/* Stands in for the name service. */
struct passwd *getpwnam(const char *name)
{
	static struct passwd spack = {.pw_uid = OWNER, .pw_gid = OWNER};

	while (text_equal(name, "hangs"))
		pause();
	return text_equal(name, "spack") ? &spack : NULL;
}

/* Returns the group's keys, but for the end of its `env`. */
typedef const char *middleware(const char **owned);

static const char *ucx(const char **owned)
{
	*owned = double_path("ucx-pass/libucp.so.0");
	return formatted("ucx: {libraries: [%s]}, env: {LIBUCP_DOUBLE_LOG", scratch_path("doubles/ucx-pass"));
}

static const char *libfabric(const char **owned)
{
	*owned = double_path("libfabric/libfabric.so.1");
	return formatted("export: libfabric, env: {LD_LIBRARY_PATH: %s, LIBFABRIC_DOUBLE: tcp/eth0/eth0, "
			 "LIBFABRIC_DOUBLE_LOG",
			 scratch_path("doubles/libfabric"));
}

static const char *dapl(const char **owned)
{
	assert_non_null(dlopen(double_path("libdat2.so.2"), RTLD_NOW));
	*owned = double_path("ucx-pass/libucp.so.0");
	scratch_write("etc/dat.conf",
		      formatted("a u2.0 nonthreadsafe default %s dapl.2.0 \"mlx5_0 1\" \"\"\n", *owned));
	return "export: dapl, env: {LIBDAT_DOUBLE_LOG";
}

static struct checked check_owned(middleware *prepare, uid_t owner, mode_t mode, const char *installer)
{
	const char *owned;

	if (geteuid() != 0)
		skip();
	live_node_start();

	const char *keys = prepare(&owned);

	assert_int_equal(chown(owned, owner, 0) | chmod(owned, mode), 0);
	assert_int_equal(chmod(scratch_path("."), 0755) | mkdir(scratch_path("open"), 0) |
				 chmod(scratch_path("open"), 0777),
			 0);
	live_node_policy(formatted("%s: %s}, checks: {%s}", keys, scratch_path("open/log"),
				   installer ? formatted("installer: '%s'", installer) : ""));
	return live_node_check(live_node_request());
}

static int64_t who_ran_it(void)
{
	struct stat log;

	return stat(scratch_path("open/log"), &log) == 0 ? (int64_t)log.st_uid : NOT_RUN;
}

static void root_never_loads_what_an_installer_owns(NO_STATE)
{
	static middleware *const kinds[] = {ucx, libfabric, dapl};
	static const struct {
		uid_t owner;
		mode_t mode;
		const char *installer;
		int64_t ran_as;
		const char *message;
	} rows[] = {
		{OWNER, 0644, NULL, NOT_RUN,
		 "uid 4242; to run its libraries as that account, set checks.installer"},
		{OWNER, 0600, "spack", OWNER, ""},
		{OWNER, 0644, "4242:7", OWNER, ""},
		{0, 0644, "hangs", 0, ""},
		{OWNER, 0664, "spack", NOT_RUN, "others can write to"},
		{OWNER + 1, 0644, "spack", NOT_RUN, "belongs to uid 4243, but checks.installer is spack"},
		{OWNER, 0644, "0:0", NOT_RUN, "belongs to uid 4242, but"},
		{OWNER, 0644, "spak", NOT_RUN, "spak, which is no account here"},
		{OWNER, 0644, "4242:4294967295", NOT_RUN, "no account here"},
	};

	for (size_t kind = 0; kind < sizeof(kinds) / sizeof(*kinds); kind++) {
		foreach (rows) {
			struct checked checked = check_owned(kinds[kind], row->owner, row->mode, row->installer);
			const char *name = formatted("kind %zu, row %td: %s", kind, row - rows, checked.message);

			expect_number(name, who_ran_it(), row->ran_as);
			expect_text(name, checked.findings,
				    row->ran_as != NOT_RUN ? ""
				    : kind		   ? "unknown policy"
							   : "unknown policy mlx5_0:1");
			expect_part(name, checked.message, row->message);
		}
	}
}

static void a_name_service_that_hangs_blames_nobody(NO_STATE)
{
	struct checked checked = check_owned(ucx, OWNER, 0644, "hangs");

	assert_string_equal(checked.findings, "unknown internal mlx5_0:1");
	expect_part("message", checked.message, "looking up hangs, of checks.installer, gave no answer");
	assert_int_equal(who_ran_it(), NOT_RUN);
}

static bool is_trusted_but_by_root(const void *context, struct distrust *why)
{
	(void)context, (void)why;
	return geteuid() != 0;
}

static void tell_what_is_kept(void *context, int out)
{
	struct distrust why;
	char kept[64];

	(void)context;
	installer_admit(&(struct admission){"spack", "none:1", is_trusted_but_by_root, NULL}, &why);
	TEXT_FORMAT(kept, "uid %u%s%s", getuid(), trace_is_on() ? ", the trace" : "",
		    getsid(0) == getpid() ? "" : ", the session");
	file_write_all(out, kept, sizeof(kept));
}

static void the_account_gets_neither_the_trace_nor_the_terminal(NO_STATE)
{
	char kept[64] = "";

	if (geteuid() != 0)
		skip();
	trace_begin();
	child_ask(tell_what_is_kept, NULL, 60000, kept, sizeof(kept));
	assert_true(trace_is_on());
	trace_end();
	assert_string_equal(kept, "uid 4242");
}

static void any_bytes_make_a_sound_result(NO_STATE)
{
	struct probe_result sent;

	memset(&sent, 'x', sizeof(sent));
	assert_int_equal(installer_take_result(&sent).outcome, PROBE_INCONCLUSIVE);
	sent.outcome = PROBE_FAILED;

	struct probe_result taken = installer_take_result(&sent);

	assert_int_equal(strlen(taken.detail), sizeof(taken.detail) - 1);
	assert_int_equal(taken.weight, WEIGHT_BY_ADAPTER);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		TEST(root_never_loads_what_an_installer_owns),
		TEST(a_name_service_that_hangs_blames_nobody),
		TEST(the_account_gets_neither_the_trace_nor_the_terminal),
		TEST(any_bytes_make_a_sound_result),
	};

	/* A trial is this program, started afresh. */
	if (argc > 1 && text_equal(argv[1], UCX_TRIAL_COMMAND))
		return ucx_trial_main(argc - 1, argv + 1);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
