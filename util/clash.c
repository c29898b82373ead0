#include "util/clash.h"

#include <fnmatch.h>
#include <string.h>

#include "util/text.h"

enum { ITEM_BYTES = 128 };

static bool fits_an_item(const char *glob, const char *list)
{
	char item[ITEM_BYTES];

	/* UCX takes "\rc_verbs" for the transport itself. */
	while (text_next_item(&list, ',', item, sizeof(item)))
		if (fnmatch(glob, item + (item[0] == '\\'), 0) == 0)
			return true;
	return false;
}

static bool names_another(const char *words, const char *list)
{
	char item[ITEM_BYTES];

	while (text_next_item(&list, ',', item, sizeof(item)))
		if (!text_list_holds(words, ' ', item))
			return true;
	return false;
}

static bool holds(char test, const char *words, const char *value)
{
	bool is_negated = value[0] == '^', fits_any = false, fits_all = true;
	char glob[ITEM_BYTES];

	/* NCCL's mark for exact names. */
	if (test == '>')
		return names_another(words, value + (value[0] == '='));
	while (text_next_item(&words, ' ', glob, sizeof(glob))) {
		bool fits = fits_an_item(glob, value + is_negated);

		fits_any |= fits;
		fits_all &= fits;
	}
	return test == '^' ? is_negated && fits_all : !is_negated && !fits_any;
}

bool clash_find(const char *conditions, clash_lookup *lookup, const void *context, char name[CLASH_NAME_BYTES])
{
	char condition[CLASH_MOST_BYTES];

	while (text_next_item(&conditions, ',', condition, sizeof(condition))) {
		size_t length = strcspn(condition, "<>^");

		text_format(name, CLASH_NAME_BYTES, "%.*s", (int)length, condition);

		const char *value = lookup(context, name);

		if (value && (!condition[length] || holds(condition[length], condition + length + 1, value)))
			return true;
	}
	return false;
}
