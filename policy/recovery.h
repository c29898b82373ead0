/* When a node that we drained may return by itself. */
#pragma once

#include "policy/judge.h"
#include "policy/slurm_node.h"

/* Whether the health check, or an admin's `resume`, looks at a node in this state. */
enum health_step { HEALTH_CHECK, HEALTH_NOT_OURS, HEALTH_NOT_DRAINED, HEALTH_BUSY };
enum health_step health_step_for(const struct slurm_node *node, bool is_admins_word, bool knows_fault);

struct recovery_facts {
	enum code cause;      /* CODE_COUNT for another release's, of which this build knows nothing */
	int passes;	      /* in a row, this one included */
	int64_t healthy_ms;   /* since the first of them */
	int earlier_resumes;  /* by us, but not on probation: in the day before this drain and since an admin's last
			       */
	bool is_proved;	      /* between nodes, since the drain */
	bool is_disproved;    /* the last such test did not pass */
	bool link_test_works; /* so that its next job would test its paths */
	int64_t probation_in_ms; /* what is left of the wait for that */
};

enum recovery {
	RECOVERY_NOW,
	RECOVERY_ON_PROBATION,
	RECOVERY_TOO_SOON,
	RECOVERY_TOO_SOON_FOR_PROBATION,
	RECOVERY_NEEDS_PROOF,
	RECOVERY_KEEPS_RELAPSING,
	RECOVERY_NEVER,
};

/* The node's own checks can't show that a fault between nodes is gone. */
bool recovery_needs_proof(const struct recovery_facts *facts);
enum recovery recovery_decide(const struct resume_rule *rule, const struct recovery_facts *facts);

/*
 * Whether a check counts as a pass: no fault, and every probe answered. A rule that can't be judged does not
 * prevent one, unless it is the drain's cause: a counter that a bad cable drove to its maximum shows no repair.
 */
bool recovery_is_pass(const struct findings *findings, enum code cause);

/* For how long the counters must have been watched to show that this cause is gone. A reboot clears them. */
int64_t recovery_watch_ms(enum code cause, const struct settings *settings);

/* A check that has passed, beside the drain that it may lift. */
struct recovery_check {
	const struct group *group;
	const struct severities *severities;
	const struct node_facts *facts;
	const struct judgement *judgement;
	bool policy_is_the_same; /* as at the drain */
	size_t ports_at_drain;	 /* that a rule judged */
};

/*
 * Whether the check looked at the drain's cause and found it gone, or the policy names it in `exceptions`,
 * `severity` or `use: ignore`. A policy that has merely lost a rule, as when it was cut short, passes a node that
 * is still broken.
 */
bool recovery_cause_is_cleared(const struct reason *cause, const struct recovery_check *check);
