#include <string.h>

#include "policy/export/consumers.h"
#include "util/array.h"

#define AS_ROW(upper, name) &name##_consumer,
const struct consumer *const consumers[] = {CONSUMERS(AS_ROW)};

const char *export_name_with_trait(const struct group *group, enum consumer_trait trait)
{
	for (unsigned i = 0; i < CONSUMER_COUNT; i++)
		if ((group->consumers & BIT(i)) && (consumers[i]->traits & trait))
			return consumer_names[i];
	return NULL;
}

bool export_has_trait(const struct group *group, enum consumer_trait trait)
{
	return export_name_with_trait(group, trait) != NULL;
}

const struct consumer_variable *export_variable(const char *name)
{
	static const struct consumer_variable plain;

	for (size_t i = 0; i < CONSUMER_COUNT; i++)
		for (const struct consumer_variable *row = consumers[i]->variables; row->name; row++)
			if (text_equal(row->name, name))
				return row;
	return &plain;
}

void mark_unless_alike_in_all_groups(const struct export_inputs *inputs, struct variables *variables,
				     const char *name, void (*fill)(struct group_value *))
{
	struct group_value own = {inputs->group, inputs->agreement, name, ""};

	fill(&own);
	for (size_t i = 0; i < inputs->agreement->group_count; i++) {
		struct group_value other = {inputs->agreement->groups[i], inputs->agreement, name, ""};
		/* Two texts that were cut may differ in what was lost. */
		bool is_in_doubt = other.group != own.group && strlen(own.text) + 1 == sizeof(own.text);

		fill(&other);
		if (!own.text[0] || is_in_doubt || !text_equal(own.text, other.text))
			variables_mark_per_node(variables, name);
	}
}

/* Empty unless every job rule gives one port by name and number, so that a node has just those or a fault. */
static void pinned_ports(struct group_value *value)
{
	for (size_t i = 0; i < value->group->rules.count; i++) {
		const struct port_rule *rule = &value->group->rules.items[i];

		if (!rule_serves_jobs(rule))
			continue;
		if (!rule->match.name || strpbrk(rule->match.name, "*?[") || rule->match.port == NOT_KNOWN ||
		    rule->count == 0) {
			value->text[0] = '\0';
			return;
		}
		TEXT_APPEND(value->text, "%s:%d ", rule->match.name, rule->match.port);
	}
}

void mark_device_list(const struct export_inputs *inputs, struct variables *variables, const char *name)
{
	mark_unless_alike_in_all_groups(inputs, variables, name, pinned_ports);
	if (inputs->judgement->lacks_job_port)
		variables_mark_per_node(variables, name);
}

static void site_value(struct group_value *value)
{
	const struct site_variables *env = &value->group->env;

	for (size_t i = 0; i < env->count; i++)
		if (text_equal(env->items[i].name, value->name) && env->items[i].value)
			TEXT_COPY(value->text, env->items[i].value);
}

static void export_site_value(const struct export_inputs *inputs, const struct site_variable *site,
			      struct variables *variables)
{
	/* Others have no file to go to, and a batch script would be left without them. */
	bool may_be_held_back = variables_get(variables, site->name);

	for (size_t i = 0; i < CONSUMER_COUNT; i++)
		may_be_held_back |=
			consumers[i]->file.takes_site_values && text_starts(site->name, consumers[i]->file.prefix);
	if (!site->value && variables_get(variables, site->name))
		variables_withhold(variables, site->name, "the policy's env drops it");
	/* First removed, so that it loses the mark of the value that it replaces. */
	variables_set(variables, site->name, NULL);
	variables_set(variables, site->name, site->value);
	if (may_be_held_back)
		mark_unless_alike_in_all_groups(inputs, variables, site->name, site_value);
}

void export_site_values(const struct export_inputs *inputs, struct variables *variables)
{
	const struct site_variables *env = &inputs->group->env;

	for (size_t i = 0; i < env->count; i++)
		export_site_value(inputs, &env->items[i], variables);
}

void export_plan(const struct export_inputs *inputs, struct variables *variables)
{
	/* Without RDMA the libraries find TCP by themselves, which any value of ours could only prevent. */
	bool has_no_rdma = group_has_job_ports(inputs->group) && !export_next_port(inputs, NULL) &&
			   !has_unanswered_port(inputs) && !first_unnamed_port(inputs);

	const char *mismatch = inputs->agreement->mismatch;
	char reason[96] = "no job port moves bytes, and any value of ours could keep the job from TCP";

	if (mismatch)
		TEXT_FORMAT(reason, "the job's nodes share no %s", mismatch);
	for (unsigned i = 0; i < CONSUMER_COUNT; i++) {
		if (!(inputs->group->consumers & BIT(i)))
			continue;
		if (mismatch || has_no_rdma)
			variables_withhold(variables, consumers[i]->variables->name, reason);
		else
			export_through_gate(inputs, consumers[i], variables);
	}
	if (!mismatch)
		export_site_values(inputs, variables);
}

/* No gate: the pair tests have shown that larger packets are lost, whoever asked for them. */
void export_lower_mtu(const struct group *group, int mtu_bytes, struct variables *variables)
{
	for (unsigned i = 0; i < CONSUMER_COUNT; i++) {
		const char *names[] = {consumers[i]->mtu_variable, consumers[i]->datagram_mtu_variable};

		for (size_t j = 0; j < COUNT_OF(names) && names[j] && (group->consumers & BIT(i)); j++) {
			variables_set(variables, names[j], NULL);
			variables_format(variables, names[j], "%d", mtu_bytes);
		}
	}
}

static const struct consumer *consumer_of_mtu(void)
{
	size_t i = 0;

	while (i + 1 < CONSUMER_COUNT && !(consumers[i]->traits & TAKES_LOWER_MTU))
		i++;
	return consumers[i];
}

const char *export_mtu_variable(void)
{
	return consumer_of_mtu()->mtu_variable;
}

int export_forced_mtu(const struct variables *variables)
{
	const char *forced = variables_get(variables, consumer_of_mtu()->mtu_variable);
	int64_t bytes;

	if (!forced)
		forced = variables_get(variables, consumer_of_mtu()->users_mtu_variable);
	return forced && text_to_number(forced, 10, 4096, &bytes) ? (int)bytes : NOT_KNOWN;
}

/* Only what is known not to work: a port that no rule judges, say, may well be fine. */
static void expect_ports(const struct export_inputs *inputs, const struct consumer_variable *row,
			 struct variables *rules)
{
	/* Where the survey left virtual functions out, a name that it lacks may still exist. */
	bool lists_the_bad = inputs->facts->has_unlisted_devices;
	const char *list;

	variables_set(rules, row->name, NULL);
	for (size_t i = 0; i < inputs->facts->port_count; i++) {
		const struct port_facts *port = &inputs->facts->ports[i];

		if ((port_is_dead(port) || port->loopback.outcome == PROBE_FAILED) == lists_the_bad)
			variables_extend(rules, row->name, port->label);
	}
	list = variables_get(rules, row->name);
	variables_format(rules, row->name, "%s%s", lists_the_bad ? EXPECT_NONE_OF : row->device_rule,
			 list ? list : "");
}

void export_expectations(const struct export_inputs *inputs, struct variables *rules)
{
	for (size_t i = 0; i < CONSUMER_COUNT; i++) {
		for (const struct consumer_variable *row = consumers[i]->variables; row->name; row++)
			if (row->device_rule && export_next_port(inputs, NULL))
				expect_ports(inputs, row, rules);
		if (consumers[i]->expect)
			consumers[i]->expect(inputs, rules);
	}
}
