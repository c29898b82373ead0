#include "policy/pairs/peer_result.h"
#include "tests/unit/support.h"

/* Nodes 0 and 1 have met on both their rails, and node 2 has met nobody. */
struct scene {
	struct rail rails[2];
	struct member members[3];
	struct rail_test rail_tests[2];
	struct pair_test pair_test;
	struct pair_check pair_check;
};

static void set_scene(struct scene *scene)
{
	*scene = (struct scene){
		.pair_test = {.pair = {.a = 0, .b = 1},
			      .kind = PAIR_TEST_VERBS,
			      .rail_tests = scene->rail_tests,
			      .rail_test_count = 2},
		.pair_check = {.members = scene->members,
			       .member_count = 3,
			       .pair_tests = &scene->pair_test,
			       .pair_test_count = 1},
	};
	for (size_t i = 0; i < COUNT_OF(scene->members); i++)
		scene->members[i] = (struct member){"cn", true, scene->rails, .rail_count = 2};
	for (uint8_t i = 0; i < 2; i++) {
		scene->rails[i] = (struct rail){.least_kbps = 100, .most_latency_ns = NOT_KNOWN};
		scene->rail_tests[i] = (struct rail_test){
			{i, i},
			{{.outcome = PROBE_PASSED, .kbps = 300}, {.outcome = PROBE_PASSED, .kbps = 200 + i}}};
	}
}

/* Also sets the scene anew. */
static void expect_peer_results(const char *row, struct scene *scene, const char *wanted)
{
	struct peer_result *peer_results = peer_results_of(&scene->pair_check);
	char seen[200] = "";

	for (const struct peer_result *at = peer_results; at < peer_results + 3; at++)
		TEXT_JOIN(seen, "; ",
			  formatted("%s%s%d %d", at->is_proved ? "proved " : "", at->is_blamed ? "blamed " : "",
				    at->kbps[0], at->kbps[1]));
	expect_text(row, seen, wanted);
	free(peer_results);
	set_scene(scene);
}

static void being_proved_takes_a_clean_pass_on_every_rail(NO_STATE)
{
	struct scene scene;

	set_scene(&scene);
	expect_peer_results("clean", &scene, "proved 200 201; proved 200 201; -1 -1");
	scene.pair_test.rail_test_count = 1;
	expect_peer_results("one rail", &scene, "200 -1; 200 -1; -1 -1");
	scene.rail_tests[1].from[0].kbps = 99;
	expect_peer_results("slow", &scene, "200 99; 200 99; -1 -1");
	scene.rail_tests[1].from[0] = (struct direction){.outcome = PROBE_FAILED, .kbps = NOT_KNOWN};
	expect_peer_results("failed", &scene, "200 -1; 200 -1; -1 -1");
	scene.pair_test.has_other_job = true;
	expect_peer_results("beside another job", &scene, "proved -1 -1; proved -1 -1; -1 -1");
	scene.pair_check.first_current = 1;
	expect_peer_results("at an MTU that was given up", &scene, "-1 -1; -1 -1; -1 -1");
}

static void any_node_finding_leaves_all_unproved(NO_STATE)
{
	struct node_finding node_findings[] = {{.member = 2}, {.member = NO_MEMBER}};
	struct scene scene;

	set_scene(&scene);
	for (size_t i = 0; i < COUNT_OF(node_findings); i++) {
		scene.pair_check.node_findings = &node_findings[i];
		scene.pair_check.node_finding_count = 1;
		expect_peer_results("with a finding", &scene,
				    formatted("200 201; 200 201; %s-1 -1", i ? "" : "blamed "));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(being_proved_takes_a_clean_pass_on_every_rail),
		TEST(any_node_finding_leaves_all_unproved),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
