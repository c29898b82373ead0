#include "util/expectation.h"

#include <string.h>

#include "util/text.h"

enum { ITEM_BYTES = 128 };

/* NCCL takes "mlx5", "mlx5:1" and "mlx5_0:1:RAIL" for mlx5_0:1. */
static bool starts_a_port(const char *ports, const char *item)
{
	size_t name_length = strcspn(item, ":");
	const char *number = item + name_length;
	size_t number_length = *number ? 1 + strcspn(number + 1, ":") : 0;
	char port[ITEM_BYTES];

	while (text_next_item(&ports, ',', port, sizeof(port))) {
		const char *colon = strrchr(port, ':');

		if (colon && strncmp(port, item, name_length) == 0 &&
		    (number_length <= 1 ||
		     (strlen(colon) == number_length && strncmp(colon, number, number_length) == 0)))
			return true;
	}
	return false;
}

static bool item_works(const char *rule, const char *item)
{
	const char *list = strchr(rule, ' ') + 1;

	if (text_starts(rule, EXPECT_NONE_OF))
		return !text_list_holds(list, ',', item);
	/* Without a port it may be a network interface; with a bracket, one of UCX's ranges. */
	if (text_starts(rule, EXPECT_PORTS))
		return !strchr(item, ':') || strchr(item, '[') || text_list_holds(list, ',', item);
	return !text_starts(rule, EXPECT_DEVICES) || starts_a_port(list, item);
}

static bool describe_bad_item(const char *item, char *how, size_t size)
{
	text_format(how, size, "names '%.80s', which does not work here", item);
	text_clean(how);
	return true;
}

bool expectation_is_broken(const char *rule, const char *value, char *how, size_t size)
{
	char item[ITEM_BYTES];

	if (!strchr(rule, ' '))
		return false;
	if (!value[0]) {
		text_format(how, size, "is empty, which leaves nothing to use");
		return true;
	}
	if (text_starts(rule, EXPECT_ONE_OF))
		return !text_list_holds(rule + strlen(EXPECT_ONE_OF), ',', value) &&
		       describe_bad_item(value, how, size);
	if (text_starts(rule, EXPECT_ONE_WORD))
		return strpbrk(value, " \t") && describe_bad_item(value, how, size);
	/* A negated list names what is not to be used. */
	if (value[0] == '^')
		return false;
	value += value[0] == '=';
	while (text_next_item(&value, ',', item, sizeof(item)))
		if (!item_works(rule, item))
			return describe_bad_item(item, how, size);
	return false;
}
