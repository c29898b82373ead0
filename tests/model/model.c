/* Usage: model [SEED]. Each kind of fault meets a `watch` that works, and one that is absent, killed or doubled. */
#include "tests/model/model.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define POLICY                                                                                                     \
	"{version: 1, mode: enforce, drain: {by: watch, budget: 5%}, "                                             \
	"groups: [{nodes: 'n[0-999]', drain: {budget: 20}}, {}]}"

enum { EPISODES = 8, EPISODE_TICKS = 150, LAST_TICKS = 400, JOBS_A_TICK = 84, LEAST_LAUNCHES = 100000 };
enum { MOST_UPDATES = 2000, SWITCH_NODES = 600, LONE_NODES = 1 };

enum watching { ALONE, ABSENT, KILLED, DOUBLED };

struct episode {
	enum truth truth;
	size_t first_node, node_count;
	int mend_tick, stall_tick;
	enum watching watching;
};

void model_fail(const struct model *model, const char *format, ...)
{
	va_list values;

	va_start(values, format);
	printf("FAIL model, at %lld: %s\n", (long long)model->now, memory_format(format, values));
	va_end(values);
	exit(1);
}

size_t model_random(struct model *model, size_t below)
{
	model->random = model->random * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
	return (size_t)(model->random >> 33) % below;
}

void model_write_post(struct model *model, size_t node, const struct post *post)
{
	char comment[POST_BYTES];

	if (post_equal(post, &model->posts[node]))
		return;
	post_format(post, comment);
	model->posts[node] = post_parse(comment, &model->fleet.nodes.items[node]);
	require(model, post_equal(post, &model->posts[node]), "'%s' is not read as it was written", comment);
}

void model_write_note(struct model_job *job, const struct job_note *note)
{
	char comment[JOB_NOTE_BYTES];

	job_note_format(note, comment);
	job->seen.note = job_note_parse(comment);
}

static struct model model_open(uint64_t seed)
{
	struct error error;
	struct policy *policy = policy_parse("model", POLICY, strlen(POLICY), &error);
	struct slurm_nodes nodes = {memory_new(NODE_COUNT, sizeof(*nodes.items)), NODE_COUNT};
	struct model model = {
		.now = 1800000000,
		.random = seed,
		.setup = {.scripts_await_prologs = true, .steps_await_prologs = true, .requeue_delay_s = 121},
		.posts = memory_new(NODE_COUNT, sizeof(*model.posts)),
		.nodes = memory_new(NODE_COUNT, sizeof(*model.nodes)),
	};

	require(&model, policy, "%s", error.text);
	for (size_t i = 0; i < NODE_COUNT; i++) {
		TEXT_FORMAT(nodes.items[i].name, "n%zu", i);
		nodes.items[i].boot_time = model.now - 86400;
	}
	model.fleet = fleet_open(policy, nodes);
	return model;
}

static struct episode choose_episode(struct model *model, int number, size_t turn)
{
	static const struct episode faults[] = {{.truth = LINK_DOWN, .node_count = SWITCH_NODES},
						{.truth = NO_SUBNET_MANAGER, .node_count = NODE_COUNT},
						{.truth = LINK_DOWN, .node_count = LONE_NODES},
						{.truth = BAD_POLICY, .node_count = NODE_COUNT}};
	struct episode episode = faults[number % 4];

	episode.first_node = model_random(model, NODE_COUNT - episode.node_count + 1);
	episode.mend_tick = 25 + (int)model_random(model, 20);
	episode.stall_tick = (int)model_random(model, 60);
	episode.watching = number < 4 ? ALONE : (enum watching)(1 + ((size_t)(number - (number == 7)) + turn) % 3);
	return episode;
}

static bool drains_fit(const struct model *model, size_t *count)
{
	size_t of_group = 0;

	*count = 0;
	for (size_t i = 0; i < NODE_COUNT; i++) {
		*count += model->fleet.nodes.items[i].is_drained;
		of_group += i < GROUP_NODES && model->fleet.nodes.items[i].is_drained;
	}
	return *count <= BUDGET && of_group <= GROUP_BUDGET;
}

/* A second `watch` plans in the middle of the first one's tick, and acts after that one has planned. */
static void run_tick(struct model *model, enum watching watching, struct watcher watchers[2])
{
	bool watches = watching != ABSENT && !model->is_stalled;
	size_t drained;

	model->now += TICK_S;
	for (size_t i = 0; i < NODE_COUNT; i++)
		if (model->nodes[i].truth != SOUND)
			model->nodes[i].last_faulty_at = model->now;
	nodes_check_health(model);
	if (watches && watching == DOUBLED)
		watcher_plan(model, &watchers[1]);
	jobs_schedule(model);
	if (watches) {
		bool is_killed = watching == KILLED && model_random(model, 2);

		watcher_plan(model, &watchers[0]);
		if (watching == DOUBLED)
			watcher_act(model, &watchers[1], MOST_UPDATES);
		watcher_act(model, &watchers[0],
			    is_killed ? model_random(model, watchers[0].plan.count + 1) : MOST_UPDATES);
		if (is_killed)
			watcher_kill(&watchers[0]);
		else
			watcher_finish_round(model, &watchers[0]);
	}
	if (watches && watching == DOUBLED) {
		/* What the two have overshot, the next round must take back. */
		watcher_plan(model, &watchers[1]);
		watcher_act(model, &watchers[1], MOST_UPDATES);
	}
	require(model, drains_fit(model, &drained), "%zu drains are past a budget", drained);
}

static void run_episode(struct model *model, const struct episode *episode, struct watcher watchers[2])
{
	if (episode->watching == ABSENT)
		watcher_kill(&watchers[0]);
	for (int tick = 0; tick < EPISODE_TICKS; tick++) {
		for (size_t i = 0; (tick == 0 || tick == episode->mend_tick) && i < episode->node_count; i++)
			model->nodes[episode->first_node + i].truth = tick == 0 ? episode->truth : SOUND;
		model->is_stalled = tick >= episode->stall_tick && tick < episode->stall_tick + 6;
		jobs_submit(model, JOBS_A_TICK);
		run_tick(model, episode->watching, watchers);
	}
}

static void require_all_undone(const struct model *model)
{
	const struct model_counts *counts = &model->counts;
	struct cluster_view view = view_of_fleet(&model->fleet, model->posts, model->now);

	require(model, view.node_count == 0, "%s keeps a drain or a post", view.nodes->slurm.name);
	require(model, counts->completions == model->job_count, "%zu jobs are stranded",
		model->job_count - counts->completions);
	require(model, counts->launches >= LEAST_LAUNCHES, "only %zu launches", counts->launches);
	require(model, counts->releases && counts->exclusions && counts->own_drains && counts->watch_drains,
		"a rule was never reached: %zu releases, %zu exclusions, %zu drains by nodes, %zu by watch",
		counts->releases, counts->exclusions, counts->own_drains, counts->watch_drains);
	for (enum incident_cause cause = CAUSE_NODE; cause <= CAUSE_POLICY; cause++)
		require(model, counts->told[cause], "no %s incident was told", incident_cause_names[cause]);
	view_free(&view);
}

int main(int argc, char **argv)
{
	uint64_t seed = argc > 1 ? strtoull(argv[1], NULL, 10) : 1;
	static struct model model;
	static struct watcher watchers[2];
	const struct model_counts *counts = &model.counts;

	model = model_open(seed);
	for (int number = 0; number < EPISODES; number++) {
		struct episode episode = choose_episode(&model, number, seed % 3);

		run_episode(&model, &episode, watchers);
	}
	/* With no `watch` at all, the rest must undo itself. */
	for (int tick = 0; tick < LAST_TICKS; tick++)
		run_tick(&model, ABSENT, watchers);
	require_all_undone(&model);
	printf("ok   model, seed %llu: %zu launches, %zu requeues, %zu exclusions, %zu jobs given back; %zu drains "
	       "by "
	       "watch, %zu of them lifted, and %zu by nodes\n",
	       (unsigned long long)seed, counts->launches, counts->requeues, counts->exclusions, counts->releases,
	       counts->watch_drains, counts->lifts, counts->own_drains);
	return 0;
}
