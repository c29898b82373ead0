#include "policy/middleware_checks.h"

static const enum code code_of_doubt[] = {[PROBE_INCONCLUSIVE] = CODE_INTERNAL,
					  [PROBE_TIMED_OUT] = CODE_PROBE_TIMEOUT,
					  [PROBE_REFUSED] = CODE_POLICY};

void ucx_check(const struct port_facts *port, struct findings *findings)
{
	const struct probe_result *ucx = &port->ucx;

	if (ucx->outcome == PROBE_FAILED)
		findings_add(findings, CODE_UCX, port->label, ucx->detail, "bytes over an RDMA lane",
			     "%s fails with %s", port->label, ucx->detail);
	else if (ucx->outcome > PROBE_FAILED)
		findings_add(findings, code_of_doubt[ucx->outcome], port->label, ucx->detail,
			     "bytes over an RDMA lane", "%s could not be tested with %s", port->label, ucx->detail);
}

static void check_staleness(const struct dapl_facts *dapl, struct findings *findings)
{
	char observed[192] = "";

	if (dapl->has_windows_form)
		TEXT_COPY(observed, "CRLF line ends or a byte order mark, which libdat can't read");
	else if (dapl->first_bad_line)
		TEXT_FORMAT(observed, "an entry that libdat refuses, on line %zu", dapl->first_bad_line);
	else if (dapl->stale_count)
		TEXT_FORMAT(observed, "%zu %s for absent hardware, first %s", dapl->stale_count,
			    dapl->stale_count == 1 ? "entry" : "entries", dapl->first_stale);
	if (observed[0])
		findings_add(findings, CODE_DAPL_STALE, NULL, observed, "only entries that open", "%s has %s",
			     dapl->path, observed);
}

void dapl_check(const struct dapl_facts *dapl, struct findings *findings)
{
	const struct probe_result *result = &dapl->result;

	if (result->outcome >= PROBE_FAILED)
		findings_add(findings, result->outcome == PROBE_FAILED ? CODE_DAPL : code_of_doubt[result->outcome],
			     NULL, result->detail, "an entry that opens on a job port", "DAPL: %s", result->detail);
	check_staleness(dapl, findings);
}

int64_t memlock_least_bytes(const struct checks *checks)
{
	return FULL_MESSAGE_FACTOR * checks->max_message_bytes;
}
