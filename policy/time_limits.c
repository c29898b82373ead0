#include "policy/time_limits.h"

#include <sys/param.h>

/* For what Slurm does around the hook, its rounding to seconds, and our start and record. */
enum { MARGIN_MS = 3000 };
enum { RESERVED_FOR_ACTIONS_MS = 4000, USUAL_MESSAGE_TIMEOUT_S = 10 };

static int64_t usable_ms(int limit_s)
{
	int64_t limit_ms = limit_s * INT64_C(1000);

	return limit_s == NOT_KNOWN ? INT64_MAX : limit_ms - MIN(MARGIN_MS, limit_ms / 3);
}

struct hook_limits hook_limits_ms(const struct slurm_timeouts *timeouts, enum hook hook, int64_t wanted_probes_ms)
{
	const int own_s[] = {[HOOK_PROLOG] = timeouts->prolog_s,
			     [HOOK_EPILOG] = timeouts->epilog_s,
			     [HOOK_HEALTH] = timeouts->health_s};
	int64_t whole_ms = MIN(usable_ms(own_s[hook]), wanted_probes_ms + ACT_DEADLINE_MS), actions_ms = whole_ms;

	/* If a batch host registers later than this and the script has not begun, Slurm ends the job as NODE_FAIL.
	 */
	if (hook == HOOK_PROLOG && timeouts->batch_start_s != NOT_KNOWN)
		actions_ms = MIN(whole_ms, usable_ms(timeouts->batch_start_s +
						     MIN(timeouts->message_s, USUAL_MESSAGE_TIMEOUT_S)));
	/* Past this the script, or the step that Contain adds, fails to start, and Slurm holds the job. */
	if (hook == HOOK_PROLOG)
		actions_ms = MIN(actions_ms, usable_ms(timeouts->credential_s));
	return (struct hook_limits){
		MIN(wanted_probes_ms, actions_ms - MIN(RESERVED_FOR_ACTIONS_MS, actions_ms / 4)), actions_ms,
		whole_ms};
}

bool hook_has_whole_margin(const struct slurm_timeouts *timeouts, enum hook hook)
{
	return hook_limits_ms(timeouts, hook, INT32_MAX).actions_ms >= 2 * (int64_t)MARGIN_MS;
}

const char *prolog_limit_name(const struct slurm_timeouts *timeouts, int64_t wanted_probes_ms)
{
	struct hook_limits limits = hook_limits_ms(timeouts, HOOK_PROLOG, wanted_probes_ms);

	if (limits.actions_ms == usable_ms(timeouts->credential_s))
		return "AuthInfo=ttl";
	return limits.actions_ms < limits.whole_ms ? "BatchStartTimeout" : "PrologEpilogTimeout";
}
