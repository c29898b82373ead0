#include "admin/check_view.h"

const char *port_role_name(const struct port_judgement *judged)
{
	switch (judged->status) {
	case PORT_UNJUDGED:
		return judged->rule ? "ignore" : "no rule";
	case PORT_SPARE:
		return "spare";
	case PORT_FAULTY:
		return "faulty";
	case PORT_UNPROVEN:
		return "unproven";
	default:
		return judged->rule->is_implied ? "no rule" : use_names[judged->rule->use];
	}
}

const char *outcome_name(enum probe_outcome outcome)
{
	static const char *const names[] = {
		[PROBE_NOT_RUN] = "not run",   [PROBE_ABSENT] = "not installed",
		[PROBE_PASSED] = "pass",       [PROBE_UNSUPPORTED] = "not possible",
		[PROBE_FAILED] = "fail",       [PROBE_INCONCLUSIVE] = "unknown",
		[PROBE_TIMED_OUT] = "unknown", [PROBE_REFUSED] = "unknown",
		[PROBE_STUCK] = "unknown",
	};

	return names[outcome];
}
