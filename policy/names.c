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
