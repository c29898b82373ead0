/*
 * The full check's rounds, from the first to the findings. It decides; `run_round` does the transfers.
 *
 * 1. If the nodes' middleware would choose different MTUs, show that on one pair and go on at the smallest.
 * 2. Every node meets two partners, and suspects are retried.
 * 3. If pairs fail and nobody is to blame, do step 2 again at an MTU that their small messages got through.
 * 4. Retry the slow among those not yet blamed.
 * 5. If no transfer failed and nobody is blamed, have every node exchange messages through each middleware.
 *
 * A link test stays within each group, keeps steps 1 to 3 brief, and has no step 5, unless a node has
 * been blamed before and has not passed since.
 */
#pragma once

#include "policy/pairs/pair_test.h"

enum { NO_MEMBER = -1 };

struct node_finding {
	int member; /* the node to blame, or NO_MEMBER */
	int avoid;  /* with nobody to blame: a node without which the job may fare better, or NO_MEMBER */
	struct finding finding;
	bool moves_no_bytes;	  /* transfers failed on every rail of the node */
	bool has_lost_every_rail; /* between two nodes that have passed a link test before; nobody is blamed */
	bool is_new_rule;	  /* the node is as fast as the rule under which it last passed asks */
};

struct pair_check {
	const struct policy *policy; /* NULL if it could not be loaded */
	struct member *members;
	size_t member_count;
	size_t first_member; /* the coordinator's node */
	enum schedule schedule;
	bool is_link_test;	/* brief transfers, and the rest only if one of those fails */
	bool job_was_restarted; /* so a link test stops it only for a blamed node */
	bool may_lower_mtu;
	int64_t largest_bytes;			  /* that verbs are asked to send */
	const char *(*kind_title)(unsigned kind); /* NULL past the last kind */

	/* Fills the pair tests' directions, and may clear members' is_present. False once time is up. */
	bool (*run_round)(void *context, struct pair_test *pair_tests, size_t count, const char *purpose);
	void *context;

	struct pair_test *pair_tests;
	size_t pair_test_count;
	size_t first_current; /* pair tests before this one ran at an MTU that was given up */
	size_t rounds;
	bool ran_out_of_time;
	int lowered_mtu_bytes;	    /* NOT_KNOWN unless every rank must be held to it */
	struct pair_test mtu_cause; /* what that mends */
	size_t mtu_finding;	    /* the one that says so */
	struct node_finding *node_findings;
	size_t node_finding_count;
	struct marks {
		bool is_blamed, was_alone; /* in some pair test, no other job ran on it */
	} * marks;			   /* by member */
	struct usual_speeds *usual_speeds; /* by member; NULL until they are known */
	struct arena arena;
};

/* A brief test may not see the fault for which one of the two was blamed before. */
static inline bool pair_check_is_thorough(const struct pair_check *pair_check, const struct member *a,
					  const struct member *b)
{
	return !pair_check->is_link_test || a->quick.knows_peer_fault || b->quick.knows_peer_fault;
}

void pair_check_run(struct pair_check *pair_check);

/* Ranks on different MTUs fail. So unless every node has confirmed the lower one, none gets it, and its cause
 * stands. */
void pair_check_require_confirmed_mtu(struct pair_check *pair_check);

/* With its code's default severity. Takes the finding out of `one`, and frees that. */
struct node_finding *pair_check_add_finding(struct pair_check *pair_check, int member, struct findings *one);

void pair_check_free(struct pair_check *pair_check);
