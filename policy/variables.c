#include "policy/variables.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "util/memory.h"

static struct variable *find(const struct variables *variables, const char *name)
{
	for (size_t i = 0; i < variables->count; i++)
		if (text_equal(variables->items[i].name, name))
			return &variables->items[i];
	return NULL;
}

static struct withheld *find_withheld(const struct variables *variables, const char *name)
{
	for (size_t i = 0; i < variables->withheld_count; i++)
		if (text_equal(variables->withheld[i].name, name))
			return &variables->withheld[i];
	return NULL;
}

static void forget_withheld(struct variables *variables, struct withheld *entry)
{
	free(entry->name);
	free(entry->reason);
	free(entry->value);
	variables->withheld_count--;
	memmove(entry, entry + 1,
		(size_t)(variables->withheld + variables->withheld_count - entry) * sizeof(*entry));
}

void variables_set(struct variables *variables, const char *name, const char *value)
{
	struct variable *variable = find(variables, name);
	/* Copied first, as it may be the old value. */
	char *copy = value && value[0] ? memory_check(strdup(value)) : NULL;

	if (!variable && !copy)
		return;
	if (!variable) {
		struct withheld *entry = find_withheld(variables, name);

		if (entry)
			forget_withheld(variables, entry);
		variables->items = memory_grow(variables->items, variables->count, sizeof(*variable));
		variable = &variables->items[variables->count++];
		*variable = (struct variable){.name = memory_check(strdup(name))};
	}
	free(variable->value);
	variable->value = copy;
	if (copy)
		return;
	free(variable->name);
	variables->count--;
	memmove(variable, variable + 1,
		(size_t)(variables->items + variables->count - variable) * sizeof(*variable));
}

void variables_format(struct variables *variables, const char *name, const char *format, ...)
{
	va_list values;

	va_start(values, format);
	char *value = memory_format(format, values);
	va_end(values);

	variables_set(variables, name, value);
	free(value);
}

void variables_extend(struct variables *variables, const char *name, const char *item)
{
	const char *list = variables_get(variables, name);

	variables_format(variables, name, "%s%s%s", list ? list : "", list ? "," : "", item);
}

void variables_withhold(struct variables *variables, const char *name, const char *reason)
{
	const char *value = variables_get(variables, name);

	if (find_withheld(variables, name))
		return;

	struct withheld entry = {memory_check(strdup(name)), text_clean(memory_check(strdup(reason))),
				 value ? memory_check(strdup(value)) : NULL};

	variables_set(variables, entry.name, NULL);
	variables->withheld = memory_grow(variables->withheld, variables->withheld_count, sizeof(entry));
	variables->withheld[variables->withheld_count++] = entry;
}

const char *variables_why_withheld(const struct variables *variables, const char *name)
{
	const struct withheld *entry = find_withheld(variables, name);

	return entry ? entry->reason : NULL;
}

void variables_mark_per_node(struct variables *variables, const char *name)
{
	struct variable *variable = find(variables, name);

	if (variable)
		variable->is_per_node = true;
}

void variables_copy(struct variables *to, const struct variables *from)
{
	for (size_t i = 0; i < from->count; i++) {
		variables_set(to, from->items[i].name, from->items[i].value);
		if (from->items[i].is_per_node)
			variables_mark_per_node(to, from->items[i].name);
	}
	for (size_t i = 0; i < from->withheld_count; i++) {
		variables_set(to, from->withheld[i].name, from->withheld[i].value);
		variables_withhold(to, from->withheld[i].name, from->withheld[i].reason);
	}
}

const char *variables_get(const struct variables *variables, const char *name)
{
	const struct variable *variable = find(variables, name);

	return variable ? variable->value : NULL;
}

void variables_free(struct variables *variables)
{
	for (size_t i = 0; i < variables->count; i++) {
		free(variables->items[i].name);
		free(variables->items[i].value);
	}
	while (variables->withheld_count)
		forget_withheld(variables, &variables->withheld[variables->withheld_count - 1]);
	free(variables->withheld);
	free(variables->items);
	*variables = (struct variables){0};
}
