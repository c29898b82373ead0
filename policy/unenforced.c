#include "policy/unenforced.h"

#include "util/array.h"

static void report(struct findings *findings, enum code code, const char *rule)
{
	findings_add(findings, code, NULL, "not checked", rule, "the policy's %s is not enforced by this version",
		     rule)
		->severity = SEVERITY_UNKNOWN;
}

void unenforced_report(const struct group *group, struct findings *findings)
{
	static const enum code unchecked[] = {CODE_LINK_ERRORS, CODE_LINK_FLAP, CODE_PCIE, CODE_STACK_MISMATCH};
	char rule[64];

	if (group->settings.counters.count)
		report(findings, CODE_LINK_ERRORS, "counters");
	for (size_t i = 0; i < COUNT_OF(unchecked); i++) {
		const struct code_info *info = &code_table[unchecked[i]];

		TEXT_FORMAT(rule, "severity.%s", info->name);
		if (group->settings.severity[unchecked[i]] > info->severity)
			report(findings, unchecked[i], rule);
	}
}
