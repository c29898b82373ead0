#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "admin/capture/folder.h"
#include "admin/capture/mounts.h"
#include "admin/capture/node_place.h"
#include "admin/cli/commands.h"
#include "admin/cli/json.h"
#include "admin/policy/problems.h"
#include "policy/names.h"

enum { LINT_JSON_FORMAT = 1 };

struct lint {
	const char *path;
	struct problems problems;
	json_object *nodes, *this_node;
	FILE *findings; /* as text, which comes after problems that only the last capture shows */
	enum severity worst;
	size_t unread, enforced;
	struct names drained;
	struct rule_use {
		size_t group, rule, line;
		bool is_missed; /* it needs no port, and so fails no node for having none, and has had none */
		struct mounted
			unguarded; /* over its ports, though their faults concern only jobs on several nodes */
	} * rules;
	size_t rule_count;
};

static bool takes_what_is_left(const struct port_rule *rule)
{
	const struct match *match = &rule->match;

	return !match->name && !match->link_layer && !match->driver && !match->board_id && !match->pci &&
	       match->port == NOT_KNOWN;
}

static struct rule_use *use_of(struct lint *lint, const struct quick_check *check, size_t index)
{
	size_t group = (size_t)(check->group - check->policy->groups.items);
	const struct port_rule *rule = &check->group->rules.items[index];

	for (struct rule_use *use = lint->rules; use < lint->rules + lint->rule_count; use++)
		if (use->group == group && use->rule == index)
			return use;
	lint->rules = memory_grow(lint->rules, lint->rule_count, sizeof(*lint->rules));
	lint->rules[lint->rule_count] = (struct rule_use){
		group, index, rule->line, .is_missed = !rule_needs_a_port(rule) && !takes_what_is_left(rule)};
	return &lint->rules[lint->rule_count++];
}

static void note_rules(struct lint *lint, const struct quick_check *check, const char *sysroot)
{
	const char *mounts = mounts_find(sysroot, &check->policy->arena);

	for (size_t i = 0; i < check->group->rules.count; i++) {
		const struct port_rule *rule = &check->group->rules.items[i];
		struct rule_use *use = use_of(lint, check, i);

		for (size_t j = 0; j < check->facts.port_count; j++) {
			if (check->judgement.ports[j].rule != rule)
				continue;
			use->is_missed = false;
			if (mounts && rule->use == USE_JOB && !use->unguarded.names[0])
				use->unguarded = mounts_over(mounts, check->facts.ports[j].label);
		}
	}
}

static void add_problems_of_rules(struct lint *lint)
{
	for (const struct rule_use *use = lint->rules; use < lint->rules + lint->rule_count; use++) {
		if (use->is_missed)
			problems_add(&lint->problems, false, "unused-rule", use->line,
				     "this rule matches no port in the captures of its group");
		if (use->unguarded.names[0])
			problems_add(
				&lint->problems, false, "storage-port", use->line,
				"a port of this rule carries %s; without use: both, jobs on one node still start "
				"when it is down",
				use->unguarded.names);
	}
}

static void describe_node(struct lint *lint, const struct quick_check *check, const char *name, json_object *node)
{
	const struct findings *findings = &check->judgement.findings;
	bool would_drain = findings_severity(findings) >= SEVERITY_DRAIN;

	json_add_text(node, "node", name);
	json_add_text(node, "group",
		      check->group ? text_clean(arena_text(&check->policy->arena, check->group->name)) : NULL);
	json_add_text(node, "verdict", verdict_name(findings_verdict(findings)));
	json_add_flag(node, "would_drain", would_drain);
	json_add_flag(node, "enforced", check->settings->mode == MODE_ENFORCE);

	json_object *list = json_add_child(node, "findings", json_object_new_array());

	for (const struct finding *at = findings->items; at < findings->items + findings->count; at++) {
		json_object_array_add(list, json_of_finding(at));
		fprintf(lint->findings, "%s: %s: %s: %s\n", name, severity_name(at->severity),
			code_table[at->code].name, at->message);
	}
}

/*
 * Only by sysfs, as root runs nothing under a draft. It is no part of the exit status: a policy must be able to
 * reach a node whose cable is out.
 */
static void try_this_node(struct lint *lint, const struct options *options)
{
	struct quick_request request = options_quick_request(options);
	struct quick_check check;

	request.opens_no_device = true;
	quick_prepare_draft(&check, lint->path, request.node);
	if (check.group)
		quick_look(&check, &request);
	if (check.facts.port_count) {
		const struct findings *findings = &check.judgement.findings;

		lint->this_node = json_object_new_object();
		describe_node(lint, &check, request.node, lint->this_node);
		fprintf(lint->findings, "this node, %s, gets the verdict %s%s\n", request.node,
			verdict_name(findings_verdict(findings)),
			findings_severity(findings) >= SEVERITY_DRAIN ? "; mode: enforce would drain it" : "");
	}
	quick_free(&check);
}

static void try_capture(void *context, struct source *source)
{
	struct lint *lint = context;

	node_place_follow(source, lint->path);

	struct quick_request request = {.node = source->node,
					.sysroot = source->root,
					.state = {.access = STATE_NONE, .node = source->node}};
	struct quick_check check;

	quick_prepare_draft(&check, lint->path, request.node);
	quick_run(&check, &request);

	const struct findings *findings = &check.judgement.findings;
	bool would_drain = findings_severity(findings) >= SEVERITY_DRAIN;

	describe_node(lint, &check, source->node, json_add_item(lint->nodes));
	if (check.group)
		note_rules(lint, &check, source->root);
	if (would_drain)
		names_add(&lint->drained, source->node);
	lint->enforced += would_drain && check.settings->mode == MODE_ENFORCE;
	lint->worst = MAX(lint->worst, findings_severity(findings));
	quick_free(&check);
}

static enum verdict verdict_of(const struct lint *lint)
{
	enum severity worst = MAX(lint->worst, lint->unread ? SEVERITY_UNKNOWN : SEVERITY_IGNORE);

	for (size_t i = 0; i < lint->problems.count; i++)
		worst = MAX(worst, lint->problems.items[i].is_error ? SEVERITY_FAIL : SEVERITY_WARN);
	return severity_verdict(worst);
}

static void print_text(const struct lint *lint, const char *findings, const char *drained)
{
	size_t drains = lint->drained.count, problems = lint->problems.count;
	size_t nodes = json_object_array_length(lint->nodes);

	for (const struct problem *at = lint->problems.items; at < lint->problems.items + problems; at++) {
		printf("%s: %s: ", at->is_error ? "error" : "warning", at->code);
		if (at->line)
			printf("line %zu: ", at->line);
		puts(at->message);
	}
	printf("%s%zu problem%s in the policy\n", findings, problems, plural(problems));
	if (nodes)
		printf("%s would drain %zu of %zu node%s%s%s\n",
		       lint->enforced < drains ? "with mode: enforce, it" : "it", drains, nodes, plural(nodes),
		       drains ? ": " : "", drained);
}

static void print_json(const struct lint *lint, const char *drained)
{
	json_object *root = json_object_new_object();

	json_add_number(root, "format", LINT_JSON_FORMAT);
	json_add_text(root, "verdict", verdict_name(verdict_of(lint)));

	json_object *list = json_add_child(root, "problems", json_object_new_array());

	for (const struct problem *at = lint->problems.items; at < lint->problems.items + lint->problems.count;
	     at++) {
		json_object *problem = json_add_item(list);

		json_add_text(problem, "code", at->code);
		json_add_text(problem, "severity", at->is_error ? "error" : "warning");
		json_add_number(problem, "line", at->line ? (int)at->line : NOT_KNOWN);
		json_add_text(problem, "message", at->message);
	}
	json_add_child(root, "nodes", json_object_get(lint->nodes));
	json_add_child(root, "would_drain", json_object_new_string(drained));
	json_add_count(root, "unread_captures", lint->unread);
	json_object_object_add(root, "this_node", json_object_get(lint->this_node));
	json_print(root);
}

int command_policy_lint(const struct options *options)
{
	const char *captures = options->value[OPTION_CAPTURES];
	struct arena arena = {0};
	char *findings;
	size_t size;
	struct lint lint = {.path = options_policy(options),
			    .nodes = json_object_new_array(),
			    .findings = memory_check(open_memstream(&findings, &size)),
			    .worst = SEVERITY_IGNORE};

	bool loads = problems_find(lint.path, &lint.problems);

	if (loads && captures)
		lint.unread = captures_visit(captures, try_capture, &lint);
	else if (loads)
		try_this_node(&lint, options);
	add_problems_of_rules(&lint);
	fclose(lint.findings);
	if (options->value[OPTION_JSON])
		print_json(&lint, names_fold(&lint.drained, &arena));
	else
		print_text(&lint, findings, names_fold(&lint.drained, &arena));

	enum verdict verdict = verdict_of(&lint);

	json_object_put(lint.nodes);
	json_object_put(lint.this_node);
	names_free(&lint.drained);
	free(lint.rules);
	free(lint.problems.items);
	free(findings);
	arena_free(&arena);
	return (int)verdict;
}
