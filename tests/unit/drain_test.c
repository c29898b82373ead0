/* A drain against a controller that this file stands in for. */
#include <slurm/slurm.h>

#include "controller/drain.h"
#include "tests/unit/support.h"
#include "util/clock.h"

static int updates;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,readability-non-const-parameter): Slurm's
int slurm_load_node(time_t since, node_info_msg_t **nodes, uint16_t flags)
{
	static node_info_t idle = {.name = "cn1", .node_state = NODE_STATE_IDLE};
	static node_info_msg_t message = {.record_count = 1, .node_array = &idle};

	(void)since, (void)flags;
	*nodes = &message;
	return SLURM_SUCCESS;
}

int slurm_load_node_single(node_info_msg_t **nodes, char *name, uint16_t flags)
{
	(void)name;
	return slurm_load_node(0, nodes, flags);
}

void slurm_free_node_info_msg(node_info_msg_t *nodes)
{
	(void)nodes;
}

int slurm_update_node(update_node_msg_t *message)
{
	(void)message;
	updates++;
	return SLURM_SUCCESS;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name,readability-non-const-parameter)

static void none_begins_when_there_is_no_time_to_step_back(NO_STATE)
{
	struct actor actor = {.job = &(struct job){.node = "cn1"},
			      .state = &(struct state){STATE_WRITE, scratch_folder(), "cn2"},
			      .policy = policy_from("{version: 1, groups: []}")};
	struct drain drain = {.node = "cn1", .severity = SEVERITY_FAIL};

	drains_begin(&actor, &drain, 1, clock_now_ms() + 1000);
	assert_int_equal(drain.state, DRAIN_UNREACHABLE);
	assert_int_equal(updates, 0);
	/* The first attempt's lock lasts as long as its process. */
	drains_begin(&actor, &drain, 1, INT64_MAX);
	assert_int_equal(drain.state, DRAIN_LEFT_TO_ANOTHER);
	scratch_empty();
	drains_begin(&actor, &drain, 1, INT64_MAX);
	assert_int_equal(drain.state, DRAIN_PROVISIONAL);
	assert_int_equal(updates, 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {TEST(none_begins_when_there_is_no_time_to_step_back)};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
