/* The quick check of one node, for the prolog and for the command line alike. It acts on nothing. */
#pragma once

#include <time.h>

#include "check/standby.h"
#include "policy/export.h"
#include "record/state.h"

enum node_list {
	NODE_LIST_WHOLE,
	NODE_LIST_PARTIAL,
	NODE_LIST_WHOLE_IF_ALLOC, /* without PrologFlags=Alloc, the job's other nodes may see only a step's list */
};

/* The checks of a job, unlike the health check and the command line, reuse a failure that was found lately. */
struct quick_request {
	const char *node;
	const char *sysroot;
	const char *job_nodes; /* a host list, or NULL */
	enum node_list node_list;
	struct state state;
	bool may_reuse;		 /* a recent pass of the loopback */
	bool retries_middleware; /* though a stored pass still holds */
	bool is_for_user;	 /* try the caller's libraries and environment, not the site's */
	bool skips_ucx;
	bool opens_no_device;
	bool reads_all_versions; /* for the records */
	bool may_await_link;	 /* of a node that has just booted */
	unsigned site_hooks;	 /* a bit for each hook whose site checks are to run */
	int64_t end_ms;		 /* by when all probing is over; 0: the policy's deadlines alone count */
};

struct quick_check {
	struct policy *policy;	   /* NULL if it could not be loaded */
	const struct group *group; /* NULL if the node is in none */
	const struct settings *settings;
	struct node_facts facts;
	struct judgement judgement;
	struct site_result *site_results; /* one for each of the group's site checks, or NULL */
	struct agreement agreement;
	struct rail_reach rail_reach;
	struct variables variables;
	struct variables expectations; /* of the values that a user sets */
	bool is_on_last_good_policy;   /* as the current file can't be used */
	int64_t memlock_least_bytes;   /* 0 where it does not matter */

	struct policy_file {
		char *text;
		size_t size;
		time_t changed_at;
		struct finding fault; /* with is_on_last_good_policy: why it can't be used */
	} file;
	struct standbys *standbys;     /* set it where a test between nodes follows, and dismiss them after that */
	bool consults_last_good;       /* set it where the policy is the one that this very node runs under */
	struct quick_check *last_good; /* the same check under that policy, once a finding has called for it */
};

/* Loads the policy and finds the node's group. What goes wrong is a finding, as is, for root, a policy that others
 * can change. */
void quick_prepare(struct quick_check *check, const char *policy_path, const char *node);

/* The same whoever can change it. Only for judging a capture, and acting on nothing. */
void quick_prepare_draft(struct quick_check *check, const char *policy_path, const char *node);

/* With `error` as the one finding. */
void quick_prepare_without_policy(struct quick_check *check, const struct error *error);

/* It points into the check, and so follows it. */
struct export_inputs quick_inputs(const struct quick_check *check);

/* Probes, judges, and plans the fabric settings. */
void quick_run(struct quick_check *check, const struct quick_request *request);

/* Reads and judges the facts, and no more. Needs a group. */
void quick_look(struct quick_check *check, const struct quick_request *request);

/* Probes nothing, and leaves in `variables` only the group's `env`, if the group's own mode exports. */
void quick_site_env_only(struct quick_check *check);

/* Keeps the probes that have passed, and if the node has, its policy. Touches the disk only for what is new. */
void quick_remember_pass(const struct quick_check *check, const struct state *state);

/* After quick_run, where another of the job's nodes may have no port left. UCX still prefers RDMA. */
void quick_allow_tcp(struct quick_check *check, const char *sysroot);

/* To what the full check showed to work. */
void quick_lower_mtu(struct quick_check *check, int mtu_bytes);

/* What the job's nodes found out together, for quick_conclude and for later jobs. */
void quick_adopt_rail_reach(struct quick_check *check, const struct state *state, struct rail_reach reach);

/* quick_conclude does this to the check's own. */
void quick_add_like_rails(const struct quick_check *check, struct variables *variables);

/* Leaves in `variables` what a task gets: the settings, where the mode allows, and our own two. */
void quick_conclude(struct quick_check *check, enum level level);

void quick_free(struct quick_check *check);
