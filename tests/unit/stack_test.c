#include "probe/stack.h"
#include "tests/unit/support.h"

static struct stack_facts stack_now(void)
{
	struct node_facts facts = {0};
	struct sysfs sysfs;

	scratch_path("sys/");
	assert_true(sysfs_open(&sysfs, scratch_folder()));
	stack_read(&sysfs, group_from("stack: {ofed: 1, rdma_core: 1, modules: [absent, ib_ipoib]}"), false,
		   &facts);
	sysfs_close(&sysfs);
	scratch_empty();
	return facts.stack;
}

static void reads_ofed_from_the_text_of_ofed_info(NO_STATE)
{
	static const char *const rows[][2] = {
		{"MLNX_OFED_LINUX-5.6-1.0.3.3:", "5.6-1.0.3.3"},
		{"MLNX_OFED_LINUX-24.10-3.2.5.0:", "24.10-3.2.5.0"},
		{"MLNX_OFED_LINUX-4.2-1.0.0.0 (OFED-4.2-1.0.0):", "4.2-1.0.0.0"},
		{"MLNX_OFED_LINUX-2.4-1.0.4 (OFED-2.4-1.0.4)", "2.4-1.0.4"},
		{"OFED-internal-25.10-1.7.1:", "25.10-1.7.1"},
		{"OFED-internal-25.01-0.6.0", "25.01-0.6.0"},
		{"OFED-internal-25.10-1.7.1.413", "25.10-1.7.1.413"},
		{"OFED-4.17-1", "4.17-1"},
		{"OFED-4.17-1-rc2", "4.17-1"},
		{"OFED-unreleased", ""},
	};

	foreach (rows) {
		scratch_write("usr/bin/ofed_info", formatted("#!/bin/bash\necho \"%s\"\n", (*row)[0]));

		struct stack_facts stack = stack_now();

		expect_text((*row)[0], stack.ofed, (*row)[1]);
	}
}

static void an_inbox_driver_is_no_ofed(NO_STATE)
{
	static const char *const rows[][3] = {
		{"mlx5_core/version", "4.2-1.2.0\n", "4.2-1.2.0"},
		{"mlx5_core/version", "5.0-0\n", "none"},
		{"mlx4_core/version", "4.0-0\n", "none"},
		{"mlx5_core/initstate", "live\n", "none"},
		{"hfi1/version", "10.11.0.1\n", ""},
	};

	foreach (rows) {
		scratch_write(formatted("sys/module/%s", (*row)[0]), (*row)[1]);

		struct stack_facts stack = stack_now();

		expect_text((*row)[1], stack.ofed, (*row)[2]);
	}
}

static void reads_rdma_core_from_the_librarys_name(NO_STATE)
{
	static const char *const rows[][3] = {
		{"usr/lib/x86_64-linux-gnu", "libibverbs.so.1.14.44.0", "44.0"},
		{"usr/lib/aarch64-linux-gnu", "libibverbs.so.1.14.56.1", "56.1"},
		{"usr/lib64", "/usr/lib64/libibverbs.so.1.5.22.4", "22.4"},
		{"usr/lib64", "libibverbs.so.1.1.15", "15"},
		{"usr/lib64", "libibverbs.so.1.0.0", ""},
		{"usr/lib", "other", ""},
	};

	foreach (rows) {
		scratch_link(formatted("%s/libibverbs.so.1", (*row)[0]), (*row)[1]);

		struct stack_facts stack = stack_now();

		expect_text((*row)[1], stack.rdma_core, (*row)[2]);
	}
}

static void reads_modules_and_uptime_where_the_tree_has_them(NO_STATE)
{
	struct stack_facts stack = stack_now();

	assert_false(stack.modules_known);
	assert_true(stack.uptime_ms == NOT_KNOWN);
	scratch_path("sys/module/ib_ipoib/");
	scratch_write("proc/uptime", "350.00 1200.11\n");
	stack = stack_now();
	assert_true(stack.modules_known && !stack.module_loaded[0] && stack.module_loaded[1]);
	assert_int_equal(stack.uptime_ms, 350000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(reads_ofed_from_the_text_of_ofed_info),
		TEST(an_inbox_driver_is_no_ofed),
		TEST(reads_rdma_core_from_the_librarys_name),
		TEST(reads_modules_and_uptime_where_the_tree_has_them),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
