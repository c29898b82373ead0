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

void variables_set(struct variables *variables, const char *name, const char *value)
{
	struct variable *variable = find(variables, name);
	/* Copied first, as it may be the old value. */
	char *copy = value && value[0] ? memory_check(strdup(value)) : NULL;

	if (!variable && !copy)
		return;
	if (!variable) {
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

void variables_mark_per_node(struct variables *variables, const char *name)
{
	struct variable *variable = find(variables, name);

	if (variable)
		variable->is_per_node = true;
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
	free(variables->items);
	*variables = (struct variables){0};
}
