/* What the epilog holds against a node. */
#pragma once

#include "policy/judge.h"

/* The rest was the prolog's to find, and has been dealt with. */
void after_job_keep_findings(struct findings *findings);

/* For a port that worked when the job began. Where the policy gives its own limit for flaps, only that drains. */
void after_job_judge_drops(const struct node_facts *facts, size_t port, int64_t drops, enum severity of_flap,
			   bool policy_limits_flaps, struct judgement *judgement);

/* Whether such a finding says that a link failed, and with it any transfer that was under way. */
bool after_job_breaks_transfers(enum code code, enum severity severity);
