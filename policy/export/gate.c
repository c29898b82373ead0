/*
 * A setting is exported only if it takes nothing away that worked. Consumers only propose: each value passes here,
 * and is withheld, with a reason, if its row objects or if it would overrule or clash with the site's own.
 */
#include <string.h>

#include "policy/export/consumers.h"

/* "NAME>" stands for anything but the items of our own value. */
static void add_condition(const struct variables *ours, const char *condition, char text[CLASH_MOST_BYTES])
{
	char name[CLASH_NAME_BYTES], item[CLASH_NAME_BYTES];
	size_t length = strlen(condition);

	text_append(text, CLASH_MOST_BYTES, "%s%s", text[0] ? "," : "", condition);
	if (condition[length - 1] != '>')
		return;
	TEXT_FORMAT(name, "%.*s", (int)length - 1, condition);

	const char *list = variables_get(ours, name);

	for (list = list ? list + (list[0] == '=') : ""; text_next_item(&list, ',', item, sizeof(item));)
		text_append(text, CLASH_MOST_BYTES, "%s ", item);
}

void export_add_clashes(const struct variables *ours, const char *name, char text[CLASH_MOST_BYTES])
{
	char condition[CLASH_NAME_BYTES];

	for (const char *rest = export_variable(name)->yields_to;
	     rest && text_next_item(&rest, ',', condition, sizeof(condition));)
		add_condition(ours, condition, text);
}

bool export_clashes(const struct variables *ours, const char *name, clash_lookup *lookup, const void *context,
		    char other[CLASH_NAME_BYTES])
{
	char conditions[CLASH_MOST_BYTES];

	TEXT_COPY(conditions, name);
	export_add_clashes(ours, name, conditions);
	return clash_find(conditions, lookup, context, other);
}

static const char *value_in_policy(const void *context, const char *name)
{
	const struct site_variables *env = context;

	for (size_t i = 0; i < env->count; i++)
		if (text_equal(env->items[i].name, name))
			return env->items[i].value;
	return NULL;
}

/* The policy's `env` beats a file. */
static const char *value_in_files(const void *context, const char *name)
{
	static char value[CONFIG_VALUE_BYTES];
	const struct export_inputs *inputs = context;

	return value_in_policy(&inputs->group->env, name) ? NULL
							  : config_get(inputs->facts->site.config, name, value);
}

static bool is_withheld(const struct export_inputs *inputs, const struct consumer *consumer,
			const struct variables *proposed, const struct variable *variable, struct error *why)
{
	objection *objects = export_variable(variable->name)->objects;
	const char *reason = objects ? objects(inputs, variable->value) : NULL;
	char other[CLASH_NAME_BYTES];

	if (!reason && consumer->objects)
		reason = consumer->objects(inputs, variable->value);
	if (reason)
		error_set(why, "%s", reason);
	else if (export_clashes(proposed, variable->name, value_in_policy, &inputs->group->env, other) &&
		 !text_equal(other, variable->name))
		error_set(why, "it would clash with %s in the policy's env", other);
	else if (export_clashes(proposed, variable->name, value_in_files, inputs, other))
		error_set(why, "the site's %s sets %s", consumer->site_file.name, other);
	else
		return false;
	return true;
}

void export_through_gate(const struct export_inputs *inputs, const struct consumer *consumer,
			 struct variables *variables)
{
	struct variables proposed = {0};
	struct error why;

	consumer->plan(inputs, &proposed);
	/* Some hold the name of a device or an interface, which a capture can make anything. */
	for (size_t i = 0; i < proposed.count; i++)
		text_clean(proposed.items[i].value);
	variables_copy(variables, &proposed);
	for (const struct variable *at = proposed.items; at < proposed.items + proposed.count; at++)
		if (is_withheld(inputs, consumer, &proposed, at, &why))
			variables_withhold(variables, at->name, why.text);
	variables_free(&proposed);
}

bool export_one_through_gate(const struct export_inputs *inputs, const struct consumer *consumer, const char *name,
			     const char *value, struct variables *variables)
{
	const struct site_variables *env = &inputs->group->env;
	struct error why;

	for (size_t i = 0; i < env->count; i++)
		if (text_equal(env->items[i].name, name))
			return false;
	if (is_withheld(inputs, consumer, variables, &(struct variable){(char *)name, (char *)value, false}, &why))
		variables_withhold(variables, name, why.text);
	else
		variables_set(variables, name, value);
	return variables_get(variables, name) != NULL;
}

static const char *sites_value(const void *context, const char *name)
{
	const struct export_inputs *inputs = context;
	const char *value = value_in_policy(&inputs->group->env, name);

	return value ? value : value_in_files(inputs, name);
}

bool site_has_set(const struct export_inputs *inputs, const char *conditions)
{
	return clash_find(conditions, sites_value, inputs, (char[CLASH_NAME_BYTES]){0});
}

const char *hides_an_untried_rail(const struct export_inputs *inputs, const char *value)
{
	(void)value;
	return has_unanswered_port(inputs) ? "it would hide a rail whose probe gave no answer" : NULL;
}
