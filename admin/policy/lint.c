#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "admin/capture/source.h"
#include "admin/cli/commands.h"
#include "admin/cli/json.h"
#include "admin/policy/names.h"
#include "admin/policy/problems.h"

enum { LINT_JSON_FORMAT = 1 };

struct tried_node {
	const char *name, *group;
	bool is_enforced;
	struct findings findings;
};

struct lint {
	const char *path;
	struct problems problems;
	struct tried_node *nodes;
	size_t count, unread;
	struct names drained;
	struct rule_use {
		size_t group, rule, line;
		bool owned_a_port;
	} * optional_rules; /* those whose miss fails no node */
	size_t optional_count;
	struct arena arena;
};

static bool would_drain(const struct tried_node *node)
{
	return findings_severity(&node->findings) >= SEVERITY_DRAIN;
}

static void note_optional_rules(struct lint *lint, const struct quick_check *check)
{
	size_t group = (size_t)(check->group - check->policy->groups.items);

	for (size_t i = 0; i < check->group->rules.count; i++) {
		const struct port_rule *rule = &check->group->rules.items[i];
		size_t slot = 0;

		if (rule_needs_a_port(rule))
			continue;
		while (slot < lint->optional_count &&
		       (lint->optional_rules[slot].group != group || lint->optional_rules[slot].rule != i))
			slot++;
		if (slot == lint->optional_count) {
			lint->optional_rules =
				memory_grow(lint->optional_rules, slot, sizeof(*lint->optional_rules));
			lint->optional_rules[lint->optional_count++] =
				(struct rule_use){group, i, rule->line, false};
		}
		for (size_t j = 0; j < check->facts.port_count; j++)
			lint->optional_rules[slot].owned_a_port |= check->judgement.ports[j].rule == rule;
	}
}

static void try_capture(void *context, const struct source *source)
{
	struct lint *lint = context;
	struct quick_request request = {.node = source->node,
					.sysroot = source->root,
					.state = {.access = STATE_NONE, .node = source->node}};
	struct quick_check check;

	quick_prepare_draft(&check, lint->path, request.node);
	quick_run(&check, &request);

	struct tried_node node = {.name = arena_text(&lint->arena, source->node),
				  .group = check.group ? text_clean(arena_text(&lint->arena, check.group->name))
						       : NULL,
				  .is_enforced = check.settings->mode == MODE_ENFORCE};

	if (check.group)
		note_optional_rules(lint, &check);
	findings_append(&node.findings, &check.judgement.findings);
	if (would_drain(&node))
		names_add(&lint->drained, node.name);
	lint->nodes = memory_grow(lint->nodes, lint->count, sizeof(*lint->nodes));
	lint->nodes[lint->count++] = node;
	quick_free(&check);
}

static enum verdict verdict_of(const struct lint *lint)
{
	enum severity worst = lint->unread ? SEVERITY_UNKNOWN : SEVERITY_IGNORE;

	for (size_t i = 0; i < lint->problems.count; i++)
		worst = MAX(worst, lint->problems.items[i].is_error ? SEVERITY_FAIL : SEVERITY_WARN);
	for (size_t i = 0; i < lint->count; i++)
		worst = MAX(worst, findings_severity(&lint->nodes[i].findings));
	return severity_verdict(worst);
}

static void print_text(struct lint *lint)
{
	size_t drains = 0, enforced = 0, problems = lint->problems.count;

	for (const struct problem *at = lint->problems.items; at < lint->problems.items + problems; at++) {
		printf("%s: %s: ", at->is_error ? "error" : "warning", at->code);
		if (at->line)
			printf("line %zu: ", at->line);
		puts(at->message);
	}
	for (const struct tried_node *node = lint->nodes; node < lint->nodes + lint->count; node++) {
		for (const struct finding *at = node->findings.items;
		     at < node->findings.items + node->findings.count; at++)
			printf("%s: %s: %s: %s\n", node->name, severity_name(at->severity),
			       code_table[at->code].name, at->message);
		drains += would_drain(node);
		enforced += would_drain(node) && node->is_enforced;
	}
	printf("%zu problem%s in the policy\n", problems, plural(problems));
	if (lint->count)
		printf("%s would drain %zu of %zu node%s%s%s\n",
		       enforced < drains ? "with mode: enforce, it" : "it", drains, lint->count,
		       plural(lint->count), drains ? ": " : "", names_fold(&lint->drained, &lint->arena));
}

static json_object *node_json(const struct tried_node *node)
{
	json_object *object = json_object_new_object();

	json_add_text(object, "node", node->name);
	json_add_text(object, "group", node->group);
	json_add_text(object, "verdict", verdict_name(findings_verdict(&node->findings)));
	json_add_flag(object, "would_drain", would_drain(node));
	json_add_flag(object, "enforced", node->is_enforced);

	json_object *findings = json_add_child(object, "findings", json_object_new_array());

	for (size_t i = 0; i < node->findings.count; i++)
		json_object_array_add(findings, json_of_finding(&node->findings.items[i]));
	return object;
}

static json_object *problem_json(const struct problem *problem)
{
	json_object *object = json_object_new_object();

	json_add_text(object, "code", problem->code);
	json_add_text(object, "severity", problem->is_error ? "error" : "warning");
	json_add_number(object, "line", problem->line ? (int)problem->line : NOT_KNOWN);
	json_add_text(object, "message", problem->message);
	return object;
}

static void print_json(struct lint *lint)
{
	json_object *root = json_object_new_object(), *list;

	json_add_number(root, "format", LINT_JSON_FORMAT);
	json_add_text(root, "verdict", verdict_name(verdict_of(lint)));
	list = json_add_child(root, "problems", json_object_new_array());
	for (size_t i = 0; i < lint->problems.count; i++)
		json_object_array_add(list, problem_json(&lint->problems.items[i]));
	list = json_add_child(root, "nodes", json_object_new_array());
	for (size_t i = 0; i < lint->count; i++)
		json_object_array_add(list, node_json(&lint->nodes[i]));
	json_add_child(root, "would_drain", json_object_new_string(names_fold(&lint->drained, &lint->arena)));
	json_add_number(root, "unread_captures", (int)lint->unread);
	json_print(root);
}

int command_policy_lint(const struct options *options)
{
	struct lint lint = {.path = options_policy(options)};
	const char *captures = options->value[OPTION_CAPTURES];

	if (problems_find(lint.path, &lint.problems) && captures &&
	    !sources_visit(captures, try_capture, &lint, &lint.unread) && lint.unread == 0)
		lint.unread = 1;
	for (size_t i = 0; i < lint.optional_count; i++)
		if (!lint.optional_rules[i].owned_a_port)
			problems_add(&lint.problems, false, "unused-rule", lint.optional_rules[i].line,
				     "this rule matches no port in the captures of its group");
	free(lint.optional_rules);
	(options->value[OPTION_JSON] ? print_json : print_text)(&lint);

	enum verdict verdict = verdict_of(&lint);

	for (size_t i = 0; i < lint.count; i++)
		findings_free(&lint.nodes[i].findings);
	free(lint.nodes);
	names_free(&lint.drained);
	free(lint.problems.items);
	arena_free(&lint.arena);
	return (int)verdict;
}
