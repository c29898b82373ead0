#include "admin/policy/problems.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "admin/policy/idle_lists.h"
#include "admin/policy/plausible.h"
#include "policy/match.h"
#include "policy/names.h"
#include "probe/cable/map.h"
#include "util/clock.h"

void problems_add(struct problems *problems, bool is_error, const char *code, size_t line, const char *format, ...)
{
	va_list values;

	problems->items = memory_grow(problems->items, problems->count, sizeof(*problems->items));

	struct problem *problem = &problems->items[problems->count++];

	*problem = (struct problem){.is_error = is_error, .code = code, .line = line};
	va_start(values, format);
	vsnprintf(problem->message, sizeof(problem->message), format, values);
	va_end(values);
	text_clean(problem->message);
}

bool rule_needs_a_port(const struct port_rule *rule)
{
	return rule->use != USE_IGNORE && rule->count != 0;
}

static bool is_literal(const char *glob)
{
	return glob && !strpbrk(glob, "*?[\\");
}

/* Whether `wide` surely matches all that `narrow` does. A glob that is left out matches all. */
static bool glob_covers(const char *wide, const char *narrow)
{
	if (!wide || !narrow)
		return !wide || text_equal(wide, "*");
	if (strcasecmp(wide, narrow) == 0)
		return true;
	/* Stars stand for the other's wildcards as well as for its letters. */
	return (is_literal(narrow) || (!strpbrk(wide, "?[\\") && !strpbrk(narrow, "[\\"))) &&
	       glob_matches(wide, narrow);
}

static bool match_covers(const struct match *wide, const struct match *narrow)
{
	return glob_covers(wide->name, narrow->name) && glob_covers(wide->link_layer, narrow->link_layer) &&
	       glob_covers(wide->driver, narrow->driver) && glob_covers(wide->board_id, narrow->board_id) &&
	       (!wide->pci || (narrow->pci && glob_covers(wide->pci, narrow->pci))) &&
	       (wide->port == NOT_KNOWN || wide->port == narrow->port);
}

static void check_rule_order(const struct group *group, const struct port_rule *rule, struct problems *problems)
{
	bool needs_a_port = rule_needs_a_port(rule);

	for (const struct port_rule *earlier = group->rules.items; earlier < rule; earlier++) {
		if (!match_covers(&earlier->match, &rule->match))
			continue;
		if ((rule->match.name || rule->match.pci) && !earlier->match.name && !earlier->match.pci)
			problems_add(
				problems, false, "shadowed-rule", rule->line,
				"in group %s, the rule on line %zu leaves this one only virtual and management "
				"functions; put this one first",
				group->name, earlier->line);
		else
			problems_add(problems, needs_a_port, "shadowed-rule", rule->line,
				     "in group %s, the rule on line %zu takes every port that this one matches%s",
				     group->name, earlier->line,
				     needs_a_port ? ", so each node fails with port-missing" : "");
		return;
	}
}

static void check_rule(const struct group *group, const struct port_rule *rule, struct problems *problems)
{
	const struct firmware_rule *boards = rule->firmware.items;

	check_rule_order(group, rule, problems);
	if (is_literal(rule->match.pci) &&
	    !glob_matches("*[0-9a-f][0-9a-f]:[0-9a-f][0-9a-f].[0-7]", rule->match.pci))
		problems_add(problems, rule_needs_a_port(rule), "impossible-match", rule->line,
			     "in group %s, '%s' is neither a whole PCI address, like 0000:e1:00.0, nor a glob",
			     group->name, rule->match.pci);
	if (rule->use != USE_IGNORE && rule->count > 1 && is_literal(rule->match.name) &&
	    rule->match.port != NOT_KNOWN)
		problems_add(problems, true, "impossible-count", rule->line,
			     "in group %s, this rule matches one port at most, but wants %d", group->name,
			     rule->count);
	for (size_t i = 0; i < rule->firmware.count; i++) {
		size_t first = 0;

		while (!glob_covers(boards[first].board_id, boards[i].board_id))
			first++;
		if (first < i)
			problems_add(problems, false, "shadowed-firmware", rule->line,
				     "in group %s, the firmware for '%s' never applies, as '%s' comes first",
				     group->name, boards[i].board_id, boards[first].board_id);
	}
}

static void check_group(const struct group *group, bool is_idle, struct names *earlier, struct problems *problems)
{
	char *name = memory_check(strdup(group->name));

	if (!names_add(earlier, text_lower(name)))
		problems_add(problems, false, "repeated-name", 0, "two groups are called %s", group->name);
	free(name);
	if (is_idle)
		problems_add(problems, false, "shadowed-group", 0,
			     "group %s has no node that an earlier group does not take first", group->name);
	for (size_t i = 0; i < group->rules.count; i++)
		check_rule(group, &group->rules.items[i], problems);
}

static void check_exception(const struct exception *exception, size_t index, bool is_idle,
			    struct problems *problems)
{
	if (clock_today() > exception->until)
		problems_add(problems, false, "expired-exception", 0, "exceptions[%zu] ended on %04d-%02d-%02d",
			     index, exception->until / 10000, exception->until / 100 % 100, exception->until % 100);
	if (is_idle)
		problems_add(problems, false, "unused-exception", 0, "exceptions[%zu] names no node of any group",
			     index);
}

/* Of the rows' meaning, only a node can judge its own. */
static void check_cable_map(const struct policy *policy, struct problems *problems)
{
	enum { MAP_MS = 10000 };
	struct cable_map *map = memory_new(1, sizeof(*map));

	if (policy->cables && !cable_map_load(policy->cables, "", MAP_MS, map))
		problems_add(problems, false, "cables", 0, "%s", text_clean(map->error.text));
	free(map);
}

bool problems_find(const char *path, struct problems *problems)
{
	struct error error;
	struct policy *policy = policy_load(path, &error);

	if (!policy) {
		problems_add(problems, true, "policy", 0, "%s", error.text);
		return false;
	}

	bool *is_idle = idle_lists_find(policy);
	struct names group_names = {0};

	if (policy->groups.count == 0)
		problems_add(problems, false, "no-group", 0, "there is no group, so no node is checked");
	for (size_t i = 0; i < policy->groups.count; i++)
		check_group(&policy->groups.items[i], is_idle[i], &group_names, problems);
	for (size_t i = 0; i < policy->exceptions.count; i++)
		check_exception(&policy->exceptions.items[i], i, is_idle[policy->groups.count + i], problems);
	plausible_check(policy, problems);
	check_cable_map(policy, problems);
	names_free(&group_names);
	free(is_idle);
	policy_free(policy);
	return true;
}
