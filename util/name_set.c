#include "util/name_set.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "util/memory.h"
#include "util/text.h"

static int compare(const void *a, const void *b)
{
	return strcasecmp(a, b);
}

const char *name_set_add(struct name_set *set, const char *name)
{
	if (tfind(name, &set->root, compare))
		return NULL;
	return *(char **)memory_check(tsearch(text_lower(memory_check(strdup(name))), &set->root, compare));
}

void name_set_free(struct name_set *set)
{
	tdestroy(set->root, free);
	set->root = NULL;
}
