#include "util/shortcut/file.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "util/hash.h"

/* The path and the text follow, each with a zero byte after it. */
struct stored_item {
	uint32_t kind, lane, most_bytes, mode, path_bytes, text_bytes;
	uint64_t fingerprint;
};

uint64_t shortcut_key(uint64_t asked, const char *program)
{
	return hash_term(hash_add(HASH_START, program, strlen(program)), asked);
}

void shortcut_path(const char *folder, const char *node, const char *command, char path[PATH_MAX])
{
	text_format(path, PATH_MAX, "%s/%s.%s.shortcut", folder, node, command);
}

void shortcut_remove_all(const char *folder, const char *node)
{
	char path[PATH_MAX];

	shortcut_path(folder, node, "prolog", path);
	unlink(path);
	shortcut_path(folder, node, "epilog", path);
	unlink(path);
}

void shortcut_write_head(FILE *stream, uint64_t key, int64_t until_ms)
{
	struct shortcut_head head = {.key = key, .until_ms = until_ms};

	memcpy(head.magic, SHORTCUT_MAGIC, sizeof(head.magic));
	fwrite(&head, sizeof(head), 1, stream);
}

void shortcut_write_item(FILE *stream, struct shortcut_item item)
{
	const char *path = item.path ? item.path : "";
	struct stored_item stored = {.kind = item.kind,
				     .lane = item.lane,
				     .most_bytes = item.most_bytes,
				     .mode = item.mode,
				     .path_bytes = (uint32_t)strlen(path),
				     .text_bytes = (uint32_t)item.text_bytes,
				     .fingerprint = item.fingerprint};

	fwrite(&stored, sizeof(stored), 1, stream);
	fwrite(path, 1, strlen(path) + 1, stream);
	fwrite(item.text ? item.text : "", 1, item.text_bytes, stream);
	fputc('\0', stream);
}

static const char *take_text(const char **at, const char *end, size_t length)
{
	const char *text = *at;

	if ((size_t)(end - text) <= length || text[length])
		return NULL;
	*at += length + 1;
	return text;
}

static bool take_item(const char **at, const char *end, struct shortcut_item *item)
{
	struct stored_item stored;

	if ((size_t)(end - *at) < sizeof(stored))
		return false;
	memcpy(&stored, *at, sizeof(stored));
	*at += sizeof(stored);
	*item = (struct shortcut_item){stored.kind, stored.lane,	stored.most_bytes,
				       stored.mode, stored.fingerprint, .text_bytes = stored.text_bytes};
	item->path = take_text(at, end, stored.path_bytes);
	item->text = take_text(at, end, stored.text_bytes);
	return item->path && item->text && stored.kind < SHORTCUT_KINDS && stored.most_bytes <= SHORTCUT_MOST_BYTES;
}

bool shortcut_parse(const char *bytes, size_t size, struct shortcut *shortcut)
{
	*shortcut = (struct shortcut){0};
	if (size < sizeof(shortcut->head) || memcmp(bytes, SHORTCUT_MAGIC, sizeof(shortcut->head.magic)) != 0)
		return false;
	memcpy(&shortcut->head, bytes, sizeof(shortcut->head));
	/* Not memory_new: an exit in the plugin would drain the node. */
	shortcut->items = calloc(size / sizeof(struct stored_item) + 1, sizeof(*shortcut->items));
	if (!shortcut->items)
		return false;
	for (const char *at = bytes + sizeof(shortcut->head); at < bytes + size; shortcut->count++) {
		if (!take_item(&at, bytes + size, &shortcut->items[shortcut->count]))
			return false;
		shortcut->last_lane = MAX(shortcut->last_lane, shortcut->items[shortcut->count].lane);
	}
	/* By its records, one that was cut between items shows too. */
	return shortcut->last_lane <= SHORTCUT_MOST_LANES && shortcut->count >= SHORTCUT_RECORDS &&
	       shortcut->items[shortcut->count - SHORTCUT_RECORDS].kind == SHORTCUT_RECORD;
}
