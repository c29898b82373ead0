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

static const char *users_value(const void *context, const char *name)
{
	static char value[CONFIG_VALUE_BYTES];

	return getenv(name) ? getenv(name) : config_get(context, name, value);
}

bool own_environment_overrides(const struct variables *ours, const char *name, char other[CLASH_NAME_BYTES])
{
	static char config[CONFIG_BYTES];
	static bool is_read;

	if (!is_read)
		config_of_user(config);
	is_read = true;
	return export_clashes(ours, name, users_value, config, other);
}

void own_environment_withhold(struct variables *ours)
{
	struct variables reasons = {0};
	char other[CLASH_NAME_BYTES];

	/* In two steps, as a condition may speak of another of our values. */
	for (const struct variable *at = ours->items; at < ours->items + ours->count; at++)
		if (own_environment_overrides(ours, at->name, other))
			variables_format(&reasons, at->name, "you have set %s", other);
	for (const struct variable *at = reasons.items; at < reasons.items + reasons.count; at++)
		variables_withhold(ours, at->name, at->value);
	variables_free(&reasons);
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
