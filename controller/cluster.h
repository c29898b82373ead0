/* One load of all nodes, with their posts. */
#pragma once

#include <slurm/slurm.h>

#include "policy/cluster_view.h"

/*
 * Loads the view and finds its incidents, in a child with a deadline. `policy` may be NULL. `with_jobs` also loads
 * all jobs that the caller may see. Free it with view_free.
 */
bool cluster_view_ask(const struct policy *policy, bool with_jobs, struct cluster_view *view, struct error *error);

/* The rest is for other work on all nodes. */

struct cluster {
	node_info_msg_t *message;
	struct fleet fleet;
	struct post *posts; /* one for each node of the fleet */
	int *places;	    /* in the fleet, for each record of the message; NOT_KNOWN where it has none */
};

typedef void cluster_work(struct cluster *cluster, int64_t end_ms);

/* The same without jobs, after `work` has run in that child. It must keep `cluster` true to what it changes. */
bool cluster_view_after(cluster_work *work, const struct policy *policy, struct cluster_view *view,
			struct error *error);
