#include "policy/site_checks.h"

#include <string.h>
#include <sys/param.h>

#include "util/hash.h"

enum { STATUS_OK, STATUS_WARNING, STATUS_CRITICAL };

const char *const hook_names[] = {"prolog", "epilog", "health", NULL};

const struct site_check *site_check_named(const struct site_checks *checks, const char *name)
{
	for (size_t i = 0; i < checks->count; i++)
		if (text_equal(checks->items[i].name, name))
			return &checks->items[i];
	return NULL;
}

uint64_t site_check_hash(const struct site_check *check)
{
	uint64_t hash = hash_text(HASH_START, check->name);

	for (const char **word = check->words; *word; word++)
		hash = hash_text(hash, *word);
	return hash;
}

bool site_result_is_critical(const struct site_result *result)
{
	return result->age != SITE_NO_RESULT && result->program.end == PROGRAM_EXITED &&
	       result->program.status == STATUS_CRITICAL;
}

bool site_check_is_due(const struct site_check *check, unsigned hooks, const struct site_result *last)
{
	return (check->hooks & hooks) || ((hooks & 1U << HOOK_HEALTH) && site_result_is_critical(last));
}

/* Less Nagios's performance data, and unable to pass for our own remark. */
static void quote(const struct program_result *program, char *text, size_t size)
{
	char said[sizeof(program->text)];

	TEXT_FORMAT(said, "%.*s", (int)strcspn(program->text, "|"), program->text);
	for (char *ours; (ours = strstr(said, POLICY_CHANGED));)
		*ours = 'T';
	text_format(text, size, "%s%s", text_trim(said)[0] ? ": " : "", text_trim(said));
}

static void judge(const struct site_check *check, const struct site_result *result, enum severity most,
		  enum severity if_unknown, struct findings *findings)
{
	const struct program_result *program = &result->program;
	bool has_exited = program->end == PROGRAM_EXITED, is_critical = site_result_is_critical(result);
	char said[sizeof(program->text) + 2], status[32] = "no status";

	quote(program, said, sizeof(said));
	if (has_exited)
		TEXT_FORMAT(status, "status %d", program->status);
	if (!has_exited || program->status > STATUS_CRITICAL) {
		if (if_unknown != SEVERITY_IGNORE)
			findings_add(findings, CODE_SITE_CHECK_UNKNOWN, check->name, status, "status 0",
				     "%s gave %s%s", check->name, status, said)
				->severity = if_unknown;
		return;
	}
	if (program->status == STATUS_OK || most == SEVERITY_IGNORE)
		return;

	struct finding *finding = findings_add(findings, CODE_SITE_CHECK, check->name, status, "status 0",
					       "%s %s%s", check->name, is_critical ? "failed" : "warns", said);

	finding->severity = MIN(is_critical ? check->severity : SEVERITY_WARN, most);
	/* It may have been mended since, so it stops no job. */
	if (result->age == SITE_EARLIER_RESULT)
		finding->severity = MIN(finding->severity, SEVERITY_DRAIN);
	finding->concerns_every_job = check->concerns == CONCERNS_ALL_JOBS;
}

void site_checks_judge(const struct site_checks *checks, const struct site_result *results, enum severity most,
		       enum severity if_unknown, struct findings *findings)
{
	for (size_t i = 0; i < checks->count; i++)
		if (results[i].age == SITE_FRESH_RESULT || site_result_is_critical(&results[i]))
			judge(&checks->items[i], &results[i], most, if_unknown, findings);
}

bool site_checks_have_run(const struct site_checks *checks, const struct site_result *results)
{
	for (size_t i = 0; i < checks->count; i++)
		if (!results || results[i].age == SITE_NO_RESULT || results[i].program.end != PROGRAM_EXITED)
			return false;
	return true;
}
