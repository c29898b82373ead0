#include "policy/checks.h"

static const enum code code_of_doubt[] = {[PROBE_INCONCLUSIVE] = CODE_INTERNAL,
					  [PROBE_TIMED_OUT] = CODE_PROBE_TIMEOUT,
					  [PROBE_REFUSED] = CODE_POLICY,
					  [PROBE_STUCK] = CODE_DEVICE_STUCK};

void attempt_check(const struct probe_result *attempt, const char *port, struct findings *findings)
{
	if (attempt->outcome > PROBE_FAILED)
		findings_add(findings, code_of_doubt[attempt->outcome], port, attempt->detail, "an answer", "%s %s",
			     port ? port : "the reader of sysfs", attempt->detail);
}

void probes_check(enum probe_scope scope, const struct probe_result *results, const struct port_facts *port,
		  struct findings *findings)
{
	const char *label = port ? port->label : NULL;

	for (size_t i = 0; i < KIND_COUNT; i++) {
		const struct probe_kind *kind = &probe_kinds[i];
		const struct probe_result *result = &results[i];
		bool has_failed = result->outcome == PROBE_FAILED;

		if (kind->scope == scope && result->has_never_passed)
			findings_add(findings, kind->code, label, result->detail, kind->expected,
				     "%s%s%s; " NEVER_PASSED ", so this only warns", port ? label : kind->title,
				     kind->if_failed, result->detail)
				->severity = SEVERITY_WARN;
		if (kind->scope != scope || result->outcome < PROBE_FAILED)
			continue;
		if (scope == SCOPE_DEVICE && probe_failed_to_open(result))
			findings_add(findings, CODE_VERBS_OPEN, label, result->detail, "a device that opens",
				     "%s does not open: %s", label, result->detail);
		else
			findings_add(findings, has_failed ? kind->code : code_of_doubt[result->outcome], label,
				     result->detail, kind->expected, "%s%s%s", port ? label : kind->title,
				     has_failed ? kind->if_failed : kind->if_untested, result->detail);
	}
}

void dat_conf_check(const struct dapl_facts *dapl, struct findings *findings)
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

int64_t memlock_least_bytes(const struct checks *checks)
{
	return FULL_MESSAGE_FACTOR * checks->max_message_bytes;
}
