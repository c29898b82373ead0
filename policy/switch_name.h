/*
 * Naming switches, and telling them apart. Whoever configures a switch chooses its name, and many keep the one that
 * they were shipped with. So a switch is known by its id, and by its name only where it has no id.
 */
#pragma once

#include "policy/cable.h"
#include "util/text.h"

/* Makes it one word that means nothing to a reason's parser, a shell or a chat: other characters become '_'. */
char *switch_word(char *text);

struct switch_text {
	char text[sizeof(struct cable)];
};

/* Either may be empty. */
struct switch_name {
	const char *name, *id;
	bool is_ambiguous; /* another switch has that name */
};

static inline const char *switch_key(const struct switch_name *known)
{
	return known->id[0] ? known->id : known->name;
}

/* One that has only a name gets the id, if just one switch has that name. Sets `is_ambiguous`; reorders the list.
 */
void switch_names_reconcile(struct switch_name **list, size_t count);

/* The name, with the id only where it takes that to tell which is meant. */
struct switch_text switch_show(const struct switch_name *known);
