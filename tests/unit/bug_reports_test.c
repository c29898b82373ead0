/* Faults from public bug reports that only an open device shows, against the verbs double. */
#include <errno.h>

#include "check/quick.h"
#include "policy/response.h"
#include "tests/doubles/live_root.h"
#include "tests/doubles/verbs.h"
#include "tests/unit/judged_node.h"
#include "tests/unit/support.h"

#define PORT "sys/class/infiniband/mlx5_0/ports/1/"

struct result {
	const char *findings;
	bool drains;
	int64_t memlock_least_bytes;
};

static void start_node(void)
{
	verbs_reset(IBV_LINK_LAYER_INFINIBAND);
	scratch_write(PORT "state", "4: ACTIVE\n");
	scratch_write(PORT "link_layer", "InfiniBand\n");
	live_root = scratch_folder();
}

static struct result check_under(const char *rule)
{
	struct quick_check check;

	scratch_write("policy.yaml", formatted("{version: 1, groups: [{ports: [{%s}]}]}", rule));
	quick_prepare(&check, scratch_path("policy.yaml"), "cn1");
	quick_run(&check, &(struct quick_request){.node = "cn1", .skips_ucx = true});

	const struct findings *findings = &check.judgement.findings;
	struct result result = {findings_text(findings),
				response_decide(check.settings, findings, NOT_KNOWN).drain_for != NULL,
				check.memlock_least_bytes};

	quick_free(&check);
	return result;
}

static void expect_drain(const char *rule, const char *findings)
{
	struct result result = check_under(rule);

	expect_text("findings", result.findings, findings);
	expect_number("drains", result.drains, true);
}

static void a_broken_install_whose_calls_are_not_implemented_drains(NO_STATE)
{
	static const char *const calls[] = {"ibv_open_device", "ibv_query_port"};

	foreach (calls) {
		start_node();
		verbs->failing_call = *row;
		verbs->failing_errno = ENOSYS;
		expect_drain("", "fail verbs-open mlx5_0:1");
	}
}

/* libibverbs shows a provider that is absent and one that refuses the kernel's ABI alike. */
static void a_device_in_sysfs_that_verbs_does_not_list_drains(NO_STATE)
{
	start_node();
	verbs->has_provider = false;
	expect_drain("", "fail verbs-open mlx5_0:1");
}

static void an_infiniband_port_below_the_policys_mtu_drains(NO_STATE)
{
	start_node();
	verbs->port.active_mtu = IBV_MTU_1024;
	expect_drain("mtu: 4096", "fail port-mtu mlx5_0:1");
}

/* Root is exempt from the limit, so the step compares its own with this. */
static void a_memlock_limit_of_64_kib_is_left_for_the_job_to_warn_of(NO_STATE)
{
	start_node();

	struct result result = check_under("");

	assert_string_equal(result.findings, "");
	assert_true(result.memlock_least_bytes > 64 * 1024);
	verbs->failing_call = "ibv_create_cq";
	verbs->failing_errno = ENOMEM;
	result = check_under("");
	assert_string_equal(result.findings, "unknown internal mlx5_0:1");
	assert_false(result.drains);
}

static void a_function_without_a_gid_is_never_opened(NO_STATE)
{
	start_node();
	scratch_write(PORT "gids/0", "0000:0000:0000:0000:0000:0000:0000:0000\n");
	assert_string_equal(check_under("").findings, "fail port-missing");
	assert_int_equal(verbs->opens, 0);
}

static void a_card_on_which_ucx_aborts_by_its_nature_passes_without_ucx_settings(NO_STATE)
{
	const struct policy *policy = policy_from("{version: 1, groups: [{ports: [{}], ucx: {tls: [rc, self]}}]}");
	struct node_facts *facts = node_from("ok");
	struct judged_node node;
	struct variables variables = {0};

	TEXT_COPY(facts->ports[0].device.driver, "ib_qib");
	facts->ports[0].ucx.outcome = PROBE_UNSUPPORTED;
	judged_node_open(&node, policy, facts, "cn1");
	export_plan(&node.inputs, &variables);
	expect_text("findings", findings_text(&node.judgement.findings), "");
	expect_number("variables", (int64_t)variables.count, 0);
	variables_free(&variables);
	judged_node_close(&node);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_broken_install_whose_calls_are_not_implemented_drains),
		TEST(a_device_in_sysfs_that_verbs_does_not_list_drains),
		TEST(an_infiniband_port_below_the_policys_mtu_drains),
		TEST(a_memlock_limit_of_64_kib_is_left_for_the_job_to_warn_of),
		TEST(a_function_without_a_gid_is_never_opened),
		TEST(a_card_on_which_ucx_aborts_by_its_nature_passes_without_ucx_settings),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
