#include "policy/pairs/standing.h"
#include "tests/unit/support.h"

/* Nodes 0 and 1 have met on both their rails, and node 2 has met nobody. */
struct scene {
	struct rail rails[2];
	struct member members[3];
	struct lane lanes[2];
	struct meeting meeting;
	struct campaign campaign;
};

static void set_scene(struct scene *scene)
{
	*scene = (struct scene){
		.meeting = {.pair = {.a = 0, .b = 1},
			    .kind = MEETING_VERBS,
			    .lanes = scene->lanes,
			    .lane_count = 2},
		.campaign = {.members = scene->members,
			     .member_count = 3,
			     .meetings = &scene->meeting,
			     .meeting_count = 1},
	};
	for (size_t i = 0; i < COUNT_OF(scene->members); i++)
		scene->members[i] = (struct member){"cn", true, scene->rails, 2};
	for (uint8_t i = 0; i < 2; i++) {
		scene->rails[i] = (struct rail){.least_kbps = 100, .most_latency_ns = NOT_KNOWN};
		scene->lanes[i] = (struct lane){
			{i, i}, {{.outcome = LEG_PASSED, .kbps = 300}, {.outcome = LEG_PASSED, .kbps = 200 + i}}};
	}
}

/* Also sets the scene anew. */
static void expect_standings(const char *row, struct scene *scene, const char *wanted)
{
	struct node_standing *standings = standings_of(&scene->campaign);
	char seen[200] = "";

	for (const struct node_standing *at = standings; at < standings + 3; at++)
		TEXT_JOIN(seen, "; ",
			  formatted("%s%s%d %d", at->is_proved ? "proved " : "", at->is_blamed ? "blamed " : "",
				    at->kbps[0], at->kbps[1]));
	expect_text(row, seen, wanted);
	free(standings);
	set_scene(scene);
}

static void proof_takes_a_clean_pass_on_every_rail(NO_STATE)
{
	struct scene scene;

	set_scene(&scene);
	expect_standings("clean", &scene, "proved 200 201; proved 200 201; -1 -1");
	scene.meeting.lane_count = 1;
	expect_standings("one rail", &scene, "200 -1; 200 -1; -1 -1");
	scene.lanes[1].from[0].kbps = 99;
	expect_standings("slow", &scene, "200 99; 200 99; -1 -1");
	scene.lanes[1].from[0] = (struct leg){.outcome = LEG_FAILED, .kbps = NOT_KNOWN};
	expect_standings("failed", &scene, "200 -1; 200 -1; -1 -1");
	scene.meeting.is_crowded = true;
	expect_standings("crowded", &scene, "proved -1 -1; proved -1 -1; -1 -1");
	scene.campaign.first_current = 1;
	expect_standings("at an MTU that was given up", &scene, "-1 -1; -1 -1; -1 -1");
}

static void any_charge_leaves_all_unproved(NO_STATE)
{
	struct charge charges[] = {{.member = 2}, {.member = NO_MEMBER}};
	struct scene scene;

	set_scene(&scene);
	for (size_t i = 0; i < COUNT_OF(charges); i++) {
		scene.campaign.charges = &charges[i];
		scene.campaign.charge_count = 1;
		expect_standings("charged", &scene, formatted("200 201; 200 201; %s-1 -1", i ? "" : "blamed "));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(proof_takes_a_clean_pass_on_every_rail),
		TEST(any_charge_leaves_all_unproved),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
