/*
 * A node's verdict in its Slurm Comment: the reason that a drain would have, and what `watch` needs beside it.
 *
 *     fabric: port-down mlx5_0:1 is Down/Polling, want Active (job 4711) {fail boot=1767000000 since=1767000900}
 *
 * The braces also list the ports that have the fault; see policy/posted_ports.h. A comment of any other shape is
 * the site's, and stays as it is. Under `drain.by: watch` the post is also a dialogue. `watch` drains a node only
 * just after it has asked, since an older post may tell of a mended fault.
 */
#pragma once

#include "policy/posted_ports.h"
#include "policy/slurm_node.h"

enum post_kind { POST_NONE, POST_OURS, POST_THE_SITES };

enum post_state {
	POST_TOLD,	  /* nothing is asked of `watch` */
	POST_ASKED,	  /* by the node, for a drain */
	POST_DRAINED,	  /* the rest are the answers of `watch` */
	POST_OVER_BUDGET, /* the node need not ask again for a while */
	POST_INVITED,	  /* the budget has room now */
};

enum { MOST_POSTED_JOBS = 12, POST_BYTES = REASON_BYTES + POSTED_PORTS_BYTES + 240 };

/* A question is fresh for this long, and overdue after that long. */
enum { POST_FRESH_S = 600, POST_OVERDUE_S = 30 };

/* Flat, so that a child can send it down a pipe. */
struct post {
	enum post_kind kind;
	bool is_outdated;    /* from an earlier boot */
	bool says_unchecked; /* see policy/unchecked.h; only that script changes it, so it counts as the site's */
	char reason[REASON_BYTES];
	struct reason cause; /* of that reason */
	enum severity severity;
	int64_t boot_time; /* as Slurm has it */
	int64_t since;
	enum post_state state;
	int64_t state_time;
	size_t job_count;
	uint32_t jobs[MOST_POSTED_JOBS]; /* requeued here, for `watch` to keep away */
	char ports[POSTED_PORTS_BYTES];
};

/* `comment` may be NULL. */
struct post post_parse(const char *comment, const struct slurm_node *node);

/* Empty unless the post is ours. */
void post_format(const struct post *post, char comment[POST_BYTES]);

bool post_equal(const struct post *a, const struct post *b);

static inline bool post_is_live(const struct post *post)
{
	return post->kind == POST_OURS && !post->is_outdated;
}

/* Whether the node has asked for a drain, and has waited for longer than `watch` needs. */
bool post_is_overdue(const struct post *post, const struct slurm_node *node, int64_t now);

/* Whether only an epilog or a test between nodes can see its fault, so that a pass says nothing of it. */
bool post_is_unseen_by_checks(const struct post *post);

/* What a check has found. */
struct post_news {
	char reason[REASON_BYTES]; /* empty if no fault */
	enum severity severity;
	const struct finding *faults; /* that of the reason, then the node's others with its code */
	size_t fault_count;
	const struct findings *findings; /* of a whole check, which may show a posted fault gone; or NULL */
	bool knows_peer_fault;
	bool withdraws; /* the node is not checked any more, and its post could only grow stale */
};

/* The post that should follow `old`. Only a new code, subject, severity, port or cable changes it. */
struct post post_after_check(const struct post *old, const struct post_news *news, int64_t boot_time, int64_t now);

enum post_outcome {
	POST_AWAITS_WATCH,
	POST_HAS_NO_ROOM,
	POST_ACT_ALONE, /* the comment is the site's, or `watch` has not answered */
};

/* For a node that could be drained, under `drain.by: watch`. */
enum post_outcome post_ask(struct post *post, const struct post_news *news, const struct slurm_node *node,
			   bool is_health_check, int64_t now);

/* False if there is no room for it. */
bool post_add_job(struct post *post, uint32_t id);
void post_remove_job(struct post *post, uint32_t id);
