/* What `watch` and `undo` decide. tests/model/ runs the same functions on a large cluster. */
#include "policy/incident_log.h"
#include "policy/job_release.h"
#include "policy/round.h"
#include "policy/undo_plan.h"
#include "tests/unit/support.h"

enum { NOW = 10000 };

#define DOWN "fabric: port-down mlx5_0:1 is Down (job 7)"

/* A letter a node, from n0 on. */
static const struct sample {
	char letter;
	const char *comment, *reason;
} samples[] = {
	{'.', "", NULL},
	{'a', DOWN " {fail since=9990 asked=9990}", NULL},
	{'A', DOWN " {fail since=9990 asked=9000}", NULL},
	{'f', "fabric: firmware mlx5_0 is old (job 7) {drain since=9000 asked=9900}", NULL},
	{'o', DOWN " {fail since=9990 over-budget=9990}", NULL},
	{'v', DOWN " {fail since=9990 invited=9990}", NULL},
	{'V', DOWN " {fail since=9990 invited=9000}", NULL},
	{'r', DOWN " {fail since=9990 drained=9990}", NULL}, /* resumed by an admin */
	{'D', DOWN " {fail since=9990 drained=9990}", DOWN},
	{'m', "", DOWN},
	{'t', "", DOWN " ticket 7"},
	{'x', DOWN " {fail since=9990 asked=9990}", "new memory"},
	{'s', "rack 4", NULL},
	{'S', "rack 4", DOWN},
	{'e', DOWN " {fail since=100}", NULL},
	{'b', "fabric: port-down mlx5_1:1 is Down (job 7) {fail since=9990}", NULL},
	{'i', "fabric: port-init mlx5_0:1 is Init (job 7) {fail since=9990}", NULL},
	{'p',
	 "fabric: port-rate mlx5_0:1 is slow; the policy changed on 2026-03-01 at 14:02 (job 7) {drain since=9990}",
	 NULL},
};

struct scene {
	struct fleet fleet;
	struct post *posts;
	struct cluster_view view;
};

static struct scene scene_from(const char *letters, const char *keys)
{
	struct slurm_nodes nodes = {memory_new(strlen(letters), sizeof(*nodes.items)), strlen(letters)};
	struct scene scene = {.posts = memory_new(nodes.count, sizeof(*scene.posts))};

	for (size_t i = 0; i < nodes.count; i++) {
		const struct sample *sample = samples;

		while (sample->letter != letters[i])
			sample++;

		struct reason reason = reason_parse(sample->reason);

		nodes.items[i] = (struct slurm_node){.reason_time = 9990,
						     .has_our_reason = reason.is_ours,
						     .has_admins_text = reason.has_admins_text,
						     .is_drained = sample->reason};
		TEXT_FORMAT(nodes.items[i].name, "n%zu", i);
		TEXT_COPY(nodes.items[i].reason, sample->reason ? sample->reason : "");
		scene.posts[i] = post_parse(sample->comment, &nodes.items[i]);
	}
	scene.fleet = fleet_open(policy_from(formatted("{version: 1, %s}", keys)), nodes);
	scene.view = view_of_fleet(&scene.fleet, scene.posts, NOW);
	view_find_incidents(&scene.view);
	return scene;
}

static void scene_close(struct scene *scene)
{
	fleet_close(&scene->fleet);
	view_free(&scene->view);
	free(scene->posts);
}

#define TWO "mode: enforce, drain: {budget: 2}, groups: [{}]"

static void a_round_drains_only_fresh_questions_within_the_budgets(NO_STATE)
{
	/* D drains, L lifts; t, o and i answer with told, over budget and invited. */
	static const struct {
		const char *cluster, *keys, *steps;
	} rows[] = {
		{"aaa", TWO, "DDo"},
		{"faa", TWO, "oDD"},
		{"ff.", TWO, "Do."},
		{"mta", TWO, "..o"},
		{"Axre", TWO, "tt.."},
		{"ooo", TWO, "ii."},
		{"oova", TWO, "...D"},
		{"ooVm", TWO, "i..."},
		{"DDD", TWO, "..L"},
		{"mmm", TWO, "..."},
		{"aaa", "mode: enforce, drain: {budget: 3}, groups: [{nodes: 'n[0-1]', drain: {budget: 1}}, {}]",
		 "DoD"},
		{"aa", "mode: enforce, drain: {budget: 3}, groups: [{nodes: n0, mode: observe}, {}]", "oD"},
	};

	foreach (rows) {
		struct scene scene = scene_from(row->cluster, row->keys);
		struct round_plan plan = round_plan(&scene.fleet, scene.posts, NOW);
		char steps[8] = "";

		memset(steps, '.', strlen(row->cluster));
		for (const struct round_action *at = plan.items; at && at < plan.items + plan.count; at++) {
			struct post planned_on = scene.posts[at->node];
			struct slurm_node *node = &scene.fleet.nodes.items[at->node];

			steps[at->node] = *(at->step == ROUND_ANSWER ? &"t??oi"[at->answer] : &"DL"[at->step]);
			expect_number("once", round_apply(at, &planned_on, node, &scene.posts[at->node], NOW),
				      true);
			expect_number("twice", round_apply(at, &planned_on, node, &scene.posts[at->node], NOW),
				      false);
		}
		expect_text(row->cluster, steps, row->steps);
		free(plan.items);
		scene_close(&scene);
	}
}

static void nodes_that_fail_alike_make_one_incident(NO_STATE)
{
	static const struct {
		const char *cluster, *incidents;
		enum verdict verdict;
	} rows[] = {
		{".s", "", VERDICT_PASS},
		{".m", "", VERDICT_WARN},
		{"S.", "node:n0 n0", VERDICT_FAIL},
		{"aDebo", "switch:mlx5_0:1 n[0-1,4]; node:n2 n2; node:n3 n3", VERDICT_FAIL},
		{"i.", "node:n0 n0", VERDICT_FAIL},
		{"iip", "subnet-manager n[0-1]; policy n2", VERDICT_FAIL},
		{"fff", "unknown:firmware n[0-2]", VERDICT_FAIL},
	};

	foreach (rows) {
		struct scene scene = scene_from(row->cluster, TWO);
		char seen[200] = "";

		for (size_t i = 0; i < scene.view.incident_count; i++)
			TEXT_JOIN(seen, "; ",
				  formatted("%s %s", scene.view.incidents[i].id,
					    scene.view.incidents[i].members->nodes));
		expect_text(row->cluster, seen, row->incidents);
		expect_number(row->cluster, view_verdict(&scene.view), row->verdict);
		if (strchr(row->cluster, 'p'))
			expect_text("the cause", scene.view.incidents[1].summary,
				    "the policy changed on 2026-03-01 at 14:02, and now finds port-rate");
		scene_close(&scene);
	}
}

struct ear {
	bool is_deaf;
	char heard[200];
};

static bool hear(void *context, const struct incident *incident, enum incident_event event)
{
	struct ear *ear = context;

	if (!ear->is_deaf)
		TEXT_JOIN(ear->heard, "; ", formatted("%s %s", incident->id, incident_event_names[event]));
	return !ear->is_deaf;
}

static void an_incident_is_told_when_it_begins_doubles_and_ends(NO_STATE)
{
	static const struct {
		const char *cluster, *heard; /* NULL: the news can't be sent */
		bool frees_jobs;
	} rounds[] = {
		{"ii........", NULL, false},
		{"ii........", "subnet-manager begins", false},
		{"iiiii.....", "", false},
		{"iiiiiiiiii", "subnet-manager grows", false},
		{"..iiiiiiii", "", false},
		{".......iii", "", true},
		{".........i", NULL, true},
		{".........i", "subnet-manager ends", false},
		{"e.........", "node:n0 begins", true},
		{"..........", "node:n0 ends", true},
		{"..........", "", false},
	};
	struct incident_log log = {0};

	foreach (rounds) {
		struct scene scene = scene_from(row->cluster, TWO);
		struct ear ear = {.is_deaf = !row->heard};

		expect_number(row->cluster, incident_log_update(&log, &scene.view, hear, &ear), row->frees_jobs);
		expect_text(row->cluster, ear.heard, row->heard ? row->heard : "");
		scene_close(&scene);
	}
	free(log.items);
}

#define DELAYED "fabric-check: requeued: n0: port-down x {since=1} [start 3, requeues 3]"
#define EXCLUDING "fabric-check: requeued: n0: port-down x {excluded=n[0-1]} [start 3, requeues 1]"

static void a_job_gets_back_only_what_is_ours_and_has_lost_its_cause(NO_STATE)
{
	static const struct slurm_setup setup = {.requeue_delay_s = 121};
	static const struct {
		const char *cluster, *comment; /* no cluster: undo */
		int start_in_s;
		bool is_completing;
		const char *plan;
	} rows[] = {
		{"..", DELAYED, 484, false, "start in 121"},
		{"..", DELAYED, 484, true, "too early"},
		{"..", DELAYED, 121, false, ""},
		{"..", DELAYED, 7200, false, ""},
		{"..", "fabric-check: requeued: n0: x [start 2, requeues 3]", 484, false, ""},
		{"o.", DELAYED, 484, false, ""},
		{"s.", DELAYED, 484, false, ""},
		{"Do", DELAYED, 484, false, ""},
		{"D.", DELAYED, 484, false, "start in 121"},
		{"o.", EXCLUDING, 0, false, "list n[0,5], ours n0"},
		{"os", EXCLUDING, 0, false, ""},
		{NULL, EXCLUDING, 0, false, "list n5, ours "},
		{"..", "fabric-check: held: n0: x [start 3, requeues 2]", 0, false, ""},
		{NULL, "fabric-check: held: n0: x [start 3, requeues 2]", 0, false, "release"},
		{NULL, "the site's", 484, false, ""},
	};

	foreach (rows) {
		struct scene scene = scene_from(row->cluster ? row->cluster : "oo", TWO);
		struct slurm_job seen = {.is_pending = true,
					 .is_completing = row->is_completing,
					 .is_held = true,
					 .restarts = 3,
					 .submit_time = NOW,
					 .start_time = NOW + row->start_in_s,
					 .note = job_note_parse(row->comment)};
		struct release release =
			release_plan(&seen, "n[0-1,5]", row->cluster ? &scene.view : NULL, &setup, NOW);
		char plan[100] = "";

		if (release.start_time)
			TEXT_APPEND(plan, "start in %d", (int)(release.start_time - NOW));
		if (release.excluded)
			TEXT_APPEND(plan, "list %s, ours %s", release.excluded, release.note.excluded);
		TEXT_APPEND(plan, "%s%s", release.is_too_early ? "too early" : "",
			    release.lifts_hold ? "release" : "");
		expect_text(formatted("row %d", (int)(row - rows)), plan, row->plan);
		free(release.excluded);
		scene_close(&scene);
	}
}

static void undo_resumes_by_its_scope(NO_STATE)
{
	static const char *const wanted[] = {[UNDO_MENDED] = "R....", [UNDO_ALL] = "RRR..", [UNDO_NAMED] = "RRRR."};
	struct scene scene = scene_from("mDStx", TWO);

	foreach (wanted) {
		char seen[8] = "";

		for (size_t i = 0; i < scene.view.node_count; i++)
			seen[i] = undo_plan(&scene.view.nodes[i], (enum undo_scope)(row - wanted)).resumes ? 'R'
													   : '.';
		expect_text(*row, seen, *row);
	}
	scene_close(&scene);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_round_drains_only_fresh_questions_within_the_budgets),
		TEST(nodes_that_fail_alike_make_one_incident),
		TEST(an_incident_is_told_when_it_begins_doubles_and_ends),
		TEST(a_job_gets_back_only_what_is_ours_and_has_lost_its_cause),
		TEST(undo_resumes_by_its_scope),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
