#include "admin/check_view.h"

const char *port_role_name(const struct port_judgement *judged)
{
	switch (judged->standing) {
	case STANDING_UNJUDGED:
		return judged->rule ? "ignore" : "no rule";
	case STANDING_SPARE:
		return "spare";
	case STANDING_FAULTY:
		return "faulty";
	case STANDING_UNPROVEN:
		return "unproven";
	default:
		return use_names[judged->rule->use];
	}
}

const char *loopback_name(const struct port_facts *port)
{
	static const char *const names[] = {
		[LOOPBACK_NOT_RUN] = "not run",		  [LOOPBACK_PASSED] = "pass",
		[LOOPBACK_NOT_POSSIBLE] = "not possible", [LOOPBACK_OPEN_FAILED] = "fail",
		[LOOPBACK_TRANSFER_FAILED] = "fail",	  [LOOPBACK_INCONCLUSIVE] = "unknown",
	};

	return names[port->loopback.outcome];
}

const char *proof_name(const struct proof *proof)
{
	static const char *const names[] = {
		[PROOF_NOT_RUN] = "not run",   [PROOF_ABSENT] = "not installed",
		[PROOF_PASSED] = "pass",       [PROOF_UNSUPPORTED] = "not possible",
		[PROOF_FAILED] = "fail",       [PROOF_INCONCLUSIVE] = "unknown",
		[PROOF_TIMED_OUT] = "unknown", [PROOF_REFUSED] = "unknown",
	};

	return names[proof->outcome];
}
