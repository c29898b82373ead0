#include "policy/names.h"

#include <stdlib.h>
#include <string.h>

/* Not slurm_hostlist_uniq, which subtracts the names' numbers as int, and so loses names with ten digits. */
bool names_add(struct names *names, const char *name)
{
	size_t place = 0;

	for (size_t end = names->count; place < end;) {
		size_t middle = (place + end) / 2;
		int order = strverscmp(name, names->items[middle]);

		if (order == 0)
			return false;
		if (order < 0)
			end = middle;
		else
			place = middle + 1;
	}
	names->items = memory_grow(names->items, names->count, sizeof(*names->items));
	memmove(names->items + place + 1, names->items + place, (names->count++ - place) * sizeof(*names->items));
	names->items[place] = memory_check(strdup(name));
	return true;
}

const char *names_append(struct names *names, const char *name)
{
	names->items = memory_grow(names->items, names->count, sizeof(*names->items));
	return names->items[names->count++] = memory_check(strdup(name));
}

void names_sort(struct names *names)
{
	size_t kept = 1;

	if (names->count < 2)
		return;
	qsort(names->items, names->count, sizeof(*names->items), hosts_name_order);
	for (size_t i = 1; i < names->count; i++) {
		if (strcmp(names->items[i], names->items[kept - 1]) == 0)
			free(names->items[i]);
		else
			names->items[kept++] = names->items[i];
	}
	names->count = kept;
}

size_t names_find(const struct names *names, const char *name)
{
	char **found =
		names->count ? bsearch(&name, names->items, names->count, sizeof(name), hosts_name_order) : NULL;

	return found ? (size_t)(found - names->items) : names->count;
}

void names_visit_among(const struct names *names, struct hosts *hosts, void (*visit)(void *context, size_t place),
		       void *context)
{
	if (hosts_search_beats_walk(hosts, names->count)) {
		for (size_t place = 0; place < names->count; place++)
			if (hosts_find(hosts, names->items[place]) >= 0)
				visit(context, place);
		return;
	}

	struct hosts *copy = hosts_copy(hosts);
	char name[LONGEST_NODE_NAME];

	while (hosts_shift(copy, name, sizeof(name))) {
		size_t place = names_find(names, name);

		if (place < names->count)
			visit(context, place);
	}
	hosts_free(copy);
}

const char *names_fold(const struct names *names, struct arena *arena)
{
	char *text = hosts_fold((const char *const *)names->items, names->count);
	const char *kept = arena_text(arena, text);

	free(text);
	return kept;
}

void names_free(struct names *names)
{
	while (names->count)
		free(names->items[--names->count]);
	free(names->items);
	*names = (struct names){0};
}
