#include "policy/finding.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/memory.h"

const struct code_info code_table[CODE_COUNT] = {
#define CODE(constant, ...) [constant] = {__VA_ARGS__},
#include "policy/codes.h"
#undef CODE
};

enum code code_named(const char *name)
{
	enum code code = 0;

	while (code < CODE_COUNT && !text_equal(code_table[code].name, name))
		code++;
	return code;
}

static struct finding *next_slot(struct findings *findings)
{
	findings->items = memory_grow(findings->items, findings->count, sizeof(*findings->items));
	return &findings->items[findings->count++];
}

struct finding *findings_add(struct findings *findings, enum code code, const char *port, const char *observed,
			     const char *expected, const char *format, ...)
{
	struct finding *finding = next_slot(findings);
	va_list values;

	*finding = (struct finding){.code = code, .severity = code_table[code].severity};
	TEXT_COPY(finding->port, port ? port : "");
	TEXT_COPY(finding->observed, observed);
	TEXT_COPY(finding->expected, expected);
	va_start(values, format);
	vsnprintf(finding->message, sizeof(finding->message), format, values);
	va_end(values);
	text_clean(finding->port);
	text_clean(finding->observed);
	text_clean(finding->expected);
	text_clean(finding->message);
	return finding;
}

void findings_add_unknown(struct findings *findings, enum code code, const char *port, const char *fact,
			  const char *expected)
{
	findings_add(findings, code, port, "not known", expected, "%s does not show its %s, want %s",
		     port ? port : "the node", fact, expected)
		->severity = SEVERITY_UNKNOWN;
}

void findings_add_copy(struct findings *findings, const struct finding *finding)
{
	*next_slot(findings) = *finding;
}

void findings_append(struct findings *findings, const struct findings *more)
{
	for (size_t i = 0; i < more->count; i++)
		findings_add_copy(findings, &more->items[i]);
}

void findings_free(struct findings *findings)
{
	free(findings->items);
	*findings = (struct findings){0};
}

const struct finding *findings_worst(const struct findings *findings)
{
	const struct finding *worst = NULL;

	for (size_t i = 0; i < findings->count; i++)
		if (!worst || findings->items[i].severity > worst->severity)
			worst = &findings->items[i];
	return worst;
}

enum severity findings_severity(const struct findings *findings)
{
	const struct finding *worst = findings_worst(findings);

	return worst ? worst->severity : SEVERITY_IGNORE;
}

enum verdict severity_verdict(enum severity severity)
{
	static const enum verdict verdicts[] = {
		[SEVERITY_IGNORE] = VERDICT_PASS,     [SEVERITY_WARN] = VERDICT_WARN,
		[SEVERITY_UNKNOWN] = VERDICT_UNKNOWN, [SEVERITY_DRAIN] = VERDICT_FAIL,
		[SEVERITY_FAIL] = VERDICT_FAIL,
	};

	return verdicts[severity];
}

enum verdict findings_verdict(const struct findings *findings)
{
	return severity_verdict(findings_severity(findings));
}

const char *finding_remedy(const struct finding *finding)
{
	const struct code_info *info = &code_table[finding->code];

	if (finding->severity == SEVERITY_UNKNOWN && info->severity != SEVERITY_UNKNOWN)
		return "This rule can't be judged here: fit it to this hardware, or take it out of the policy.";
	if (strstr(finding->message, NEVER_PASSED))
		return "If no job uses this, set the code to ignore under severity. Otherwise see fabric-check "
		       "explain.";
	if (strstr(finding->message, NEWER_THAN_RULE))
		return "If the update was meant, let the policy's rule take newer versions, as \">=VERSION\" does.";
	return info->remedy;
}

const char *severity_name(enum severity severity)
{
	static const char *const names[] = {"ignore", "warn", "unknown", "drain", "fail"};

	return names[severity];
}

const char *verdict_name(enum verdict verdict)
{
	static const char *const names[] = {"pass", "warn", "fail", "unknown"};

	return names[verdict];
}

void finding_describe(const char *node, const struct finding *finding, char *buffer, size_t size)
{
	text_format(buffer, size, "%s%s%s: %s", node ? node : "", node && node[0] ? ": " : "",
		    code_table[finding->code].name, finding->message);
}

static bool starts_with_code(const char *text)
{
	char word[64];

	return TEXT_FORMAT(word, "%.*s", (int)strcspn(text, ": "), text) && code_named(word) != CODE_COUNT;
}

const char *description_find_code(const char *description)
{
	const char *second = description + strcspn(description, ": ");

	/* The second word first, as a node may be named like a code. */
	if (text_starts(second, ": ") && starts_with_code(second + strlen(": ")))
		return second + strlen(": ");
	return starts_with_code(description) ? description : NULL;
}
