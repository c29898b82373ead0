/* The whole cluster at one moment, as Slurm alone shows it. controller/cluster.h loads it. */
#pragma once

#include "policy/budget.h"
#include "policy/incident.h"
#include "policy/post.h"
#include "util/memory.h"

/* One that we drained, or that has a comment. */
struct view_node {
	struct slurm_node slurm;
	struct post post;
	int incident; /* the index of its largest; NOT_KNOWN unless the node fails */
};

struct view_budget {
	char group[64]; /* empty for the cluster's */
	struct budget_use use;
};

/* A pending job that we have touched. */
struct view_job {
	uint32_t id;
	bool is_held;
	bool has_exclusions;
	int64_t waits_until; /* 0 unless it waits longer than Slurm's own delay */
	char why[128];	     /* the start of our note */
};

struct cluster_view {
	int64_t time;
	size_t cluster_size;
	size_t node_count, budget_count, job_count, incident_count;
	struct view_node *nodes;     /* in strcmp's order */
	struct view_budget *budgets; /* the cluster's first; none without a policy */
	struct view_job *jobs;
	struct incident *incidents; /* the largest first */
	struct arena arena;	    /* of their members */
};

/* All but the jobs and the incidents. `posts` has one for each node; the fleet's policy may be NULL. */
struct cluster_view view_of_fleet(const struct fleet *fleet, const struct post *posts, int64_t now);

/* The same without a copy of the nodes. `listed` gets the index of each in the fleet, and the caller frees it. */
struct cluster_view view_outline(const struct fleet *fleet, const struct post *posts, int64_t now, size_t **listed);

static inline struct view_node view_node_of(const struct fleet *fleet, const struct post *posts, size_t index)
{
	return (struct view_node){fleet->nodes.items[index], posts[index], NOT_KNOWN};
}

/* Groups the nodes that fail. */
void view_find_incidents(struct cluster_view *view);

void view_free(struct cluster_view *view);

/* NULL if nothing is to be said of it. */
const struct view_node *view_find_node(const struct cluster_view *view, const char *name);

/* By its post, or by our drain where no post can say otherwise. */
bool view_node_fails(const struct view_node *node);

/* It says that it checks nothing, and gets jobs. */
bool view_node_is_unchecked(const struct view_node *node);

/* The reason that it has posted, or else the one that it is drained for. */
const char *view_node_reason(const struct view_node *node);

/* The ports that have that fault: as it has posted them, or else the one that the reason names. */
size_t view_node_ports(const struct view_node *node, struct posted_port ports[MOST_POSTED_PORTS]);

struct view_counts {
	size_t drained, failing, failing_in_service, unanswered, unchecked;
	size_t waiting_jobs, held_jobs, excluding_jobs;
};

struct view_counts view_count(const struct cluster_view *view);

/* A failure while a node fails; unknown while one is unchecked; a warning while anything of ours is to be undone.
 */
enum verdict view_verdict(const struct cluster_view *view);
