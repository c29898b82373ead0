#include "admin/policy/names.h"

#include <stdlib.h>
#include <string.h>

void names_add(struct names *names, const char *name)
{
	names->items = memory_grow(names->items, names->count, sizeof(*names->items));
	names->items[names->count++] = name;
}

static int compare_names(const void *left, const void *right)
{
	return strverscmp(*(const char *const *)left, *(const char *const *)right);
}

/* Not slurm_hostlist_uniq, which subtracts the names' numbers as int, and so loses names with ten digits. */
void names_sort(struct names *names)
{
	size_t kept = 0;

	if (names->count)
		qsort(names->items, names->count, sizeof(*names->items), compare_names);
	for (size_t i = 0; i < names->count; i++)
		if (kept == 0 || !text_equal(names->items[kept - 1], names->items[i]))
			names->items[kept++] = names->items[i];
	names->count = kept;
}

const char *names_fold(struct names *names, struct arena *arena)
{
	names_sort(names);

	char *text = hosts_fold(names->items, names->count);
	const char *kept = arena_text(arena, text);

	free(text);
	return kept;
}

void names_free(struct names *names)
{
	free(names->items);
	*names = (struct names){0};
}
