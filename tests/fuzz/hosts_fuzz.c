/* A host list has as many names as it says, finds each, and has the same ones once we have folded them. */
#include "policy/names.h"
#include "policy/policy.h"
#include "tests/fuzz/support.h"

enum { MOST_NAMES_TRIED = 200 };

/* Frees the list. */
static struct names names_of(struct hosts *hosts)
{
	size_t count = hosts_count(hosts);
	struct names names = {0};
	char name[LONGEST_NODE_NAME];

	for (; hosts_shift(hosts, name, sizeof(name)); count--)
		names_add(&names, name);
	REQUIRE(count == 0);
	hosts_free(hosts);
	return names;
}

void fuzz(char *input, size_t size)
{
	struct error error;
	struct hosts *hosts = hosts_parse(input, &error);
	struct arena arena = {0};

	(void)size;
	REQUIRE(!hosts || hosts_count(hosts) <= MOST_HOSTS);
	if (!hosts || hosts_count(hosts) > MOST_NAMES_TRIED) {
		hosts_free(hosts);
		return;
	}

	struct names names = names_of(hosts_parse(input, &error));
	struct hosts *folded = hosts_parse(names_fold(&names, &arena), &error);

	REQUIRE(folded);

	struct names again = names_of(folded);

	REQUIRE(again.count == names.count);
	for (size_t i = 0; i < names.count; i++)
		REQUIRE(is_one_line(names.items[i]) && hosts_find(hosts, names.items[i]) >= 0 &&
			text_equal(again.items[i], names.items[i]));
	hosts_free(hosts);
	names_free(&names);
	names_free(&again);
	arena_free(&arena);
}
