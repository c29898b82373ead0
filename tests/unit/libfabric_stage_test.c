/* libfabric's settings are tried through libfabric, here a double, and withheld if they take anything away. */
#include <sys/stat.h>
#include <unistd.h>

#include "tests/doubles/verbs.h"
#include "tests/unit/live_node.h"
#include "tests/unit/support.h"

#define DEVICE_NAME " FI_VERBS_DEVICE_NAME=mlx5_0 "
#define TCP "tcp/eth0/eth0"

/* The linker's --wrap gives these their names. The real libefa can't work on the double of verbs, which has its
 * own. */
void *open_real(const char *name, int flags) __asm__("__real_dlopen");
void *open_double(const char *name, int flags) __asm__("__wrap_dlopen");

void *open_double(const char *name, int flags)
{
	return open_real(name && text_equal(name, "libefa.so.1") ? NULL : name, flags);
}

static void use_double(const char *offers, const char *more_keys)
{
	double_path("libfabric/libfabric.so.1");
	live_node_policy(formatted("export: libfabric, env: {LD_LIBRARY_PATH: %s, LIBFABRIC_DOUBLE: '%s', "
				   "LIBFABRIC_DOUBLE_LOG: %s}, %s",
				   scratch_path("doubles/libfabric"), offers, scratch_path("log"), more_keys));
}

static void settings_stay_only_if_the_job_ports_lose_nothing(NO_STATE)
{
	static const struct {
		const char *driver, *offers, *findings, *setting;
		bool stays;
	} rows[] = {
		{"mlx5_core", "verbs/mlx5_0/- verbs/mlx5_1/- " TCP, "", DEVICE_NAME, true},
		{"mlx5_core", "verbs/mlx5_1/-", "", DEVICE_NAME, false},
		{"mlx5_core", "crash", "", DEVICE_NAME, false},
		{"mlx5_core", "hang", "unknown probe-timeout", DEVICE_NAME, false},
		{"efa", "efa/mlx5_0-rdm/- " TCP, "", " FI_PROVIDER=efa ", true},
		{"efa", TCP, "", " FI_PROVIDER=efa ", false},
		{"hfi1", "psm2/mlx5_0/- " TCP, "", " FI_PROVIDER=opx,psm2 ", true},
		{"hfi1", "psm2/mlx5_0/- verbs/mlx5_0/-", "", " FI_PROVIDER=opx,psm2 ", false},
	};

	foreach (rows) {
		live_node_start();
		if (text_equal(row->driver, "efa"))
			verbs_become_efa(0);
		scratch_link("sys/class/infiniband/mlx5_0/device/driver", formatted("../%s", row->driver));
		use_double(row->offers, row->findings[0] ? "checks: {deadline: {ucx: 500ms}}" : "");

		struct checked checked = live_node_check(live_node_request());

		expect_text(row->offers, checked.findings, row->findings);
		expect_number(formatted("%s gives%s", row->offers, checked.settings),
			      strstr(checked.settings, row->setting) != NULL, row->stays);
	}
}

static void an_answer_holds_until_the_policy_changes(NO_STATE)
{
	live_node_start();
	for (int job = 0; job < 3; job++) {
		use_double(TCP, job == 2 ? "name: renamed" : "");
		expect_part("settings", live_node_check(live_node_request()).settings, DEVICE_NAME);
		expect_text(formatted("job %d", job), take_log(), job == 1 ? "" : "asked; asked");
	}
}

static void root_loads_no_libfabric_that_others_can_change(NO_STATE)
{
	if (geteuid() != 0)
		skip();
	live_node_start();
	use_double(TCP, "");
	assert_int_equal(chmod(scratch_path("doubles/libfabric"), 0757), 0);

	struct checked checked = live_node_check(live_node_request());

	assert_string_equal(checked.findings, "unknown policy");
	assert_null(strstr(checked.settings, DEVICE_NAME));
	assert_string_equal(take_log(), "");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(settings_stay_only_if_the_job_ports_lose_nothing),
		TEST(an_answer_holds_until_the_policy_changes),
		TEST(root_loads_no_libfabric_that_others_can_change),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
