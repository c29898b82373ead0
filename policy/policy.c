/* Questions to a loaded policy. */
#include "policy/policy.h"

#include <string.h>

const char *const mode_names[] = {"off", "observe", "export", "enforce", NULL};
const char *const trust_mode_names[] = {"any", "pcp", "dscp", NULL};
const char *const priority_names[] = {"0", "1", "2", "3", "4", "5", "6", "7", NULL};
const char *const level_names[] = {"off", "quick", "full", NULL};
const char *const exhausted_names[] = {"hold", "cancel", "run", "auto", NULL};
const char *const drain_by_names[] = {"node", "watch", NULL};
const char *const use_names[] = {"job", "health", "ignore", "both", NULL};
#define AS_NAME(upper, name) #name,
const char *const consumer_names[] = {CONSUMERS(AS_NAME) NULL};

/* The loader keeps host lists in lower case. */
static bool holds(struct hosts *nodes, const char *node)
{
	char name[LONGEST_NODE_NAME];

	TEXT_COPY(name, node);
	return !nodes || hosts_find(nodes, text_lower(name)) >= 0;
}

const struct group *policy_group_of(const struct policy *policy, const char *node)
{
	for (size_t i = 0; i < policy->groups.count; i++)
		if (holds(policy->groups.items[i].nodes, node))
			return &policy->groups.items[i];
	return NULL;
}

bool rule_serves_jobs(const struct port_rule *rule)
{
	return rule->use == USE_JOB || rule->use == USE_BOTH;
}

bool rule_concerns_every_job(const struct port_rule *rule)
{
	return (rule->use == USE_HEALTH && !rule->is_implied) || rule->use == USE_BOTH;
}

bool group_has_job_ports(const struct group *group)
{
	for (size_t i = 0; i < group->rules.count; i++)
		if (rule_serves_jobs(&group->rules.items[i]))
			return true;
	return false;
}

struct severities policy_severities(const struct policy *policy, const struct group *group, const char *node,
				    int today)
{
	struct severities severities;

	memcpy(severities.of, (group ? &group->settings : &policy->settings)->severity, sizeof(severities.of));
	for (size_t i = 0; i < policy->exceptions.count; i++) {
		const struct exception *exception = &policy->exceptions.items[i];

		if (today > exception->until || !holds(exception->nodes, node))
			continue;
		for (size_t code = 0; code < CODE_COUNT; code++)
			if (exception->codes[code])
				severities.of[code] = SEVERITY_IGNORE;
	}
	return severities;
}

void severities_apply(const struct severities *severities, struct findings *findings)
{
	size_t kept = 0;

	for (size_t i = 0; i < findings->count; i++) {
		struct finding *finding = &findings->items[i];
		enum severity severity = severities->of[finding->code];

		if (severity == SEVERITY_IGNORE)
			continue;
		if (finding->severity == code_table[finding->code].severity)
			finding->severity = severity;
		findings->items[kept++] = *finding;
	}
	findings->count = kept;
}

bool checks_take_as_booting(const struct checks *checks, int64_t uptime_ms)
{
	return uptime_ms != NOT_KNOWN && uptime_ms < checks->boot_grace_ms;
}
