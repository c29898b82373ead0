#include "util/owned.h"

#include <string.h>

#include "util/hash.h"
#include "util/text.h"

enum { ENTRY_BYTES = OWNED_NAME_BYTES + 16 };

static void format_entry(char entry[ENTRY_BYTES], const char *name, const char *value)
{
	text_format(entry, ENTRY_BYTES, "%s:%08x", name, (unsigned)hash_add(HASH_START, value, strlen(value)));
}

void owned_add(char list[OWNED_MOST_BYTES], const char *name, const char *value)
{
	char entry[ENTRY_BYTES];

	format_entry(entry, name, value);
	text_append(list, OWNED_MOST_BYTES, "%s%s", list[0] ? "/" : "", entry);
}

bool owned_holds(const char *list, const char *name, const char *value)
{
	char entry[ENTRY_BYTES];

	format_entry(entry, name, value);
	return text_list_holds(list, '/', entry);
}

bool owned_next(const char **list, char name[OWNED_NAME_BYTES])
{
	if (!text_next_item(list, '/', name, OWNED_NAME_BYTES))
		return false;
	name[strcspn(name, ":")] = '\0';
	return true;
}
