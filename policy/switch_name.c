#include "policy/switch_name.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "policy/ticket.h"

char *switch_word(char *text)
{
	for (char *at = text; *at; at++)
		if (!isalnum((unsigned char)*at) && !strchr("-.:/+", *at))
			*at = '_';
	return text;
}

/* Among those of one name, the ones without an id come last. */
static int by_name_and_id(const void *left, const void *right)
{
	const struct switch_name *a = *(struct switch_name *const *)left, *b = *(struct switch_name *const *)right;
	int order = strcmp(a->name, b->name);

	return order ? order : strcmp(b->id, a->id);
}

void switch_names_reconcile(struct switch_name **list, size_t count)
{
	qsort(list, count, sizeof(struct switch_name *), by_name_and_id);
	for (size_t first = 0, end; first < count; first = end) {
		bool is_ambiguous = false;

		for (end = first; end < count && text_equal(list[end]->name, list[first]->name); end++)
			is_ambiguous |= list[end]->id[0] && !text_equal(list[end]->id, list[first]->id);
		for (size_t i = first; list[first]->name[0] && i < end; i++) {
			list[i]->is_ambiguous = is_ambiguous;
			if (!is_ambiguous)
				list[i]->id = list[first]->id;
		}
	}
}

struct switch_text switch_show(const struct switch_name *known)
{
	struct cable cable = {0};
	struct switch_text said;

	TEXT_COPY(cable.switch_name, known->name);
	TEXT_COPY(cable.switch_id, known->is_ambiguous || !known->name[0] ? known->id : "");
	ticket_switch_end(&cable, said.text, sizeof(said.text));
	return said;
}
