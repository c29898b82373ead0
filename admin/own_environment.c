#include "admin/own_environment.h"

#include <stdlib.h>

#include "util/expectation.h"
#include "util/limit.h"
#include "util/owned.h"

void own_environment_remove_inherited(struct variables *removed)
{
	static char owned[OWNED_MOST_BYTES];
	const char *list = getenv(OWNED_VARIABLE);
	char name[OWNED_NAME_BYTES];

	TEXT_COPY(owned, list ? list : "");
	for (const char *rest = owned; owned_next(&rest, name);) {
		const char *value = getenv(name);

		if (!value || !owned_holds(owned, name, value))
			continue;
		if (removed)
			variables_set(removed, name, value);
		unsetenv(name);
	}
	unsetenv(VERDICT_VARIABLE);
	unsetenv(LEVEL_VARIABLE);
}

bool own_environment_overrides(const char *name)
{
	const char *others = export_variable(name)->yields_to;
	char other[OWNED_NAME_BYTES];

	while (others && text_next_item(&others, ',', other, sizeof(other)))
		if (getenv(other))
			return true;
	return getenv(name) != NULL;
}

void own_environment_check(struct quick_check *check)
{
	struct findings *findings = &check->judgement.findings;
	char how[160], observed[32], expected[32];

	for (size_t i = 0; i < check->expectations.count; i++) {
		const struct variable *rule = &check->expectations.items[i];
		const char *value = getenv(rule->name), *ours = variables_get(&check->variables, rule->name);

		if (value && expectation_is_broken(rule->value, value, how, sizeof(how)))
			findings_add(findings, CODE_USER_ENV, NULL, value, ours ? ours : "unset", "your %s %s",
				     rule->name, how);
	}
	if (limit_lockable_bytes() < check->memlock_least_bytes) {
		TEXT_FORMAT(observed, "%lld KiB", (long long)limit_lockable_bytes() / 1024);
		TEXT_FORMAT(expected, ">=%lld KiB", (long long)check->memlock_least_bytes / 1024);
		findings_add(findings, CODE_MEMLOCK, NULL, observed, expected,
			     "you may lock only %s, too little for RDMA", observed);
	}
}
