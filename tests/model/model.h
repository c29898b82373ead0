/*
 * A model of a large cluster, for the very functions of policy/. It stands in for Slurm's scheduler, for
 * controller/ and for the hooks, so it shows that the rules settle, and not that those carry them out.
 */
#pragma once

#include "policy/incident_log.h"
#include "policy/job_plan.h"
#include "policy/round.h"

enum { NODE_COUNT = 10000, BUDGET = 500, GROUP_NODES = 1000, GROUP_BUDGET = 20, MOST_JOB_NODES = 8 };
enum { LEAF_NODES = 40, FIRST_WITHOUT_LEAF = 9000 };
enum { TICK_S = 10, HEALTH_TICKS = 30 };

enum truth { SOUND, LINK_DOWN, NO_SUBNET_MANAGER, BAD_POLICY };

struct model_node {
	enum truth truth;
	int64_t last_faulty_at;
	bool knows_fault, is_busy, has_spent_budget;
	struct spent_budget spent;
	int passes;
	int64_t passing_since;
	uint32_t *marks; /* jobs that may exclude it */
	size_t mark_count;
};

struct model_job {
	uint32_t id;
	struct slurm_job seen;
	char *excluded;
	size_t node_count, nodes[MOST_JOB_NODES];
	int64_t first_requeued_at, ends_at;
};

struct model {
	int64_t now;
	uint64_t random;
	bool is_stalled; /* no call to the controller is answered */
	struct slurm_setup setup;
	struct fleet fleet;
	struct post *posts;
	struct model_node *nodes;
	struct model_job **jobs; /* by id; NULL once it has completed */
	size_t job_count, first_job, next_node;
	struct model_counts {
		size_t launches, completions, requeues, releases, exclusions, own_drains, watch_drains, lifts;
		size_t told[CAUSE_COUNT];
	} counts;
};

/* Ends the run. */
#define require(model, condition, ...) ((condition) ? (void)0 : model_fail(model, __VA_ARGS__))
_Noreturn void model_fail(const struct model *model, const char *format, ...) PRINTF_LIKE(2);

size_t model_random(struct model *model, size_t below);

/* Both go through their text, as in Slurm. */
void model_write_post(struct model *model, size_t node, const struct post *post);
void model_write_note(struct model_job *job, const struct job_note *note);

/* nodes.c. `job` is one that this node's fault has stopped, or NULL. */
void node_check(struct model *model, size_t index, struct model_job *job, bool is_health_check);
void nodes_check_health(struct model *model);

/* jobs.c */
void jobs_submit(struct model *model, size_t count);
void jobs_schedule(struct model *model);
void job_set_exclusion(struct model *model, struct model_job *job, size_t node, bool is_excluded);

/* watcher.c */
struct watcher {
	struct incident_log log;
	bool owes_jobs_a_look;
	struct round_plan plan;
	struct post *planned_on; /* for each action */
};

void watcher_plan(struct model *model, struct watcher *watcher);
void watcher_act(struct model *model, struct watcher *watcher, size_t most_updates);
void watcher_finish_round(struct model *model, struct watcher *watcher);
void watcher_kill(struct watcher *watcher);
