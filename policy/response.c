#include "policy/response.h"

#include <string.h>

#define REASON_PREFIX "fabric: "
#define REASON_JOB " (job "
#define REASON_HEALTH " (health check)"

enum { LONGEST_MESSAGE_IN_REASON = 200 };

struct response response_decide(const struct settings *settings, const struct findings *findings, int64_t uptime_ms)
{
	bool is_booting = checks_take_as_booting(&settings->checks, uptime_ms);
	struct response outcome = {0};

	for (size_t i = 0; settings->mode == MODE_ENFORCE && i < findings->count; i++) {
		const struct finding *finding = &findings->items[i];
		bool may_pass = is_booting && (code_table[finding->code].traits & CODE_NORMAL_AT_BOOT);

		if (finding->severity == SEVERITY_FAIL && !outcome.stop_for)
			outcome.stop_for = finding;
		if (finding->severity >= SEVERITY_DRAIN && !may_pass &&
		    (!outcome.drain_for || finding->severity > outcome.drain_for->severity))
			outcome.drain_for = finding;
	}
	return outcome;
}

size_t drain_limit(const struct drain_rules *rules, enum severity severity, size_t cluster_nodes)
{
	size_t budget = (size_t)rules->budget.amount;

	if (rules->budget.amount == NOT_KNOWN) {
		budget = (size_t)((double)cluster_nodes * rules->budget.percent / 100 + 1e-6);
		if (budget == 0)
			budget = 1;
	}
	/* Nodes that are merely out of policy leave room for those that are broken. */
	return severity == SEVERITY_FAIL ? budget : (budget + 1) / 2;
}

void reason_format(const struct finding *finding, uint32_t job_id, char *buffer, size_t size)
{
	text_format(buffer, size, REASON_PREFIX "%s %.*s", code_table[finding->code].name,
		    LONGEST_MESSAGE_IN_REASON, finding->message);
	if (job_id)
		text_append(buffer, size, REASON_JOB "%u)", job_id);
	else
		text_append(buffer, size, REASON_HEALTH);
}

static bool is_our_ending(const char *ending)
{
	if (!text_starts(ending, REASON_JOB))
		return text_equal(ending, REASON_HEALTH);

	const char *id = ending + strlen(REASON_JOB);
	size_t digits = strspn(id, "0123456789");

	return digits > 0 && text_equal(id + digits, ")");
}

enum code reason_code(const char *reason)
{
	if (!reason || !text_starts(reason, REASON_PREFIX))
		return CODE_COUNT;

	const char *name = reason + strlen(REASON_PREFIX), *bracket = strrchr(reason, '(');
	size_t length = strcspn(name, " ");
	enum code code = 0;

	while (code < CODE_COUNT &&
	       (strlen(code_table[code].name) != length || !text_starts(name, code_table[code].name)))
		code++;
	return bracket && is_our_ending(bracket - 1) ? code : CODE_COUNT;
}

bool reason_is_ours(const char *reason)
{
	return reason_code(reason) != CODE_COUNT;
}
