/* How long a hook may take before Slurm harms the job or the node for it. */
#pragma once

#include "policy/facts.h"

/* From slurm.conf; NOT_KNOWN where there is no limit. */
struct slurm_timeouts {
	int batch_start_s, message_s, prolog_s, epilog_s, health_s;
	int credential_s; /* how long the one lasts that Slurm makes for a launch, before the prologs */
};

enum hook { HOOK_PROLOG, HOOK_EPILOG, HOOK_HEALTH };

/* The most that is spent on calls to the controller, where Slurm allows that much. */
enum { ACT_DEADLINE_MS = 45000 };

/* Each counts from the hook's start. */
struct hook_limits {
	int64_t probes_ms;
	int64_t actions_ms; /* while a job waits for us */
	int64_t whole_ms;   /* once that job is stopped */
};

/* `wanted_probes_ms` is the sum of the policy's deadlines. The result has less only where Slurm allows no more. */
struct hook_limits hook_limits_ms(const struct slurm_timeouts *timeouts, enum hook hook, int64_t wanted_probes_ms);

/* What in slurm.conf gives a prolog that is short of time more of it. */
const char *prolog_limit_name(const struct slurm_timeouts *timeouts, int64_t wanted_probes_ms);

/* False under limits so short that the margin before them is cut. */
bool hook_has_whole_margin(const struct slurm_timeouts *timeouts, enum hook hook);
