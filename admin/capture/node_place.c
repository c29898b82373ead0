#include "admin/capture/node_place.h"

#include <stdlib.h>

#include "policy/stand_ins.h"
#include "util/file.h"

enum { LIST, SIZE, PLACE, NUMBER_COUNT, MOST_BYTES = 1024 * 1024 };

static struct hosts *list_at(const struct policy *policy, size_t index)
{
	if (index < policy->groups.count)
		return policy->groups.items[index].nodes;
	index -= policy->groups.count;
	return index < policy->exceptions.count ? policy->exceptions.items[index].nodes : NULL;
}

const char *node_place_of(const struct policy *policy, const char *node, struct arena *arena)
{
	char *name = text_lower(arena_text(arena, node)), text[64] = "";

	for (size_t i = 0; i < policy->groups.count + policy->exceptions.count && !text[0]; i++) {
		struct hosts *list = list_at(policy, i);

		if (list && hosts_find(list, name) >= 0)
			TEXT_FORMAT(text, "%zu %zu %d\n", i, hosts_count(list), hosts_find(list, name));
	}
	return arena_text(arena, text);
}

static bool read_place(const struct source *source, int64_t numbers[NUMBER_COUNT])
{
	char path[PATH_MAX], word[16];
	struct error ignored;
	size_t size, count = 0;

	TEXT_FORMAT(path, "%s/" STAND_INS_FILE, source->root);

	char *text = file_read_whole(path, MOST_BYTES, &size, &ignored);
	const char *rest = text ? text_trim(text) : "";

	while (count < NUMBER_COUNT && text_next_item(&rest, ' ', word, sizeof(word)) &&
	       text_to_number(word, 10, MOST_HOSTS, &numbers[count]))
		count++;
	free(text);
	return count == NUMBER_COUNT;
}

void node_place_follow(struct source *source, const char *policy_path)
{
	int64_t numbers[NUMBER_COUNT];
	struct error ignored;
	struct policy *policy = read_place(source, numbers) ? policy_load(policy_path, &ignored) : NULL;
	struct hosts *list = policy ? list_at(policy, (size_t)numbers[LIST]) : NULL;

	if (list && (int64_t)hosts_count(list) == numbers[SIZE] && numbers[PLACE] < numbers[SIZE])
		for (int64_t i = 0; i <= numbers[PLACE]; i++)
			hosts_shift(list, source->node, sizeof(source->node));
	policy_free(policy);
}
