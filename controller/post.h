/* Reading and writing a node's post. Slurm has no atomic update, so each write follows a read of that one node. */
#pragma once

#include "controller/actor.h"
#include "policy/drain_plan.h"
#include "policy/post.h"

struct posted_node {
	struct slurm_node slurm;
	struct post post;
};

/* These may block or end the process, and need slurm_init: use a child. */

bool posted_node_load(const char *name, struct posted_node *node);

/* One update: the post if it has changed, and the drain likewise. */
bool posted_node_write(const struct posted_node *old, const struct posted_node *new);

/*
 * Under `drain.by: watch`. DRAIN_PROVISIONAL if the caller must act for itself. With `kept_away`, that job is named
 * in the post too, if `has_named_job` says so.
 */
enum drain_state post_ask_for_drain(const struct actor *actor, const struct drain *drain, uint32_t kept_away,
				    bool *has_named_job);

/* These run in a child of their own, with a deadline. */

bool posted_node_ask(const char *name, struct posted_node *node);

/* The reason for a finding of the actor's own node. */
struct post_news post_news_of(const struct actor *actor, const struct finding *finding);

/*
 * Makes this node's post follow the news. No call is made unless that changes `seen`, or with NULL the post that
 * the node remembers.
 */
void post_update(const struct actor *actor, const struct post_news *news, const struct post *seen, int64_t end_ms);
