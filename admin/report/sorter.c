#include "admin/report/sorter.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "util/memory.h"

enum { CHUNK_BYTES = 4 * 1024 * 1024, CHUNK_ITEMS = 64 * 1024, RUNS_MERGED_AT_ONCE = 16 };

struct sorter_item {
	char *bytes;
	size_t size;
};

struct sorter_run {
	FILE *file;
	unsigned merges;	 /* that its items have been through */
	struct sorter_item head; /* while merging; no bytes at the end */
};

static const char *scratch_folder(void)
{
	const char *folder = getenv("TMPDIR");

	return folder && folder[0] ? folder : "/var/tmp";
}

static void note_failure(struct sorter *sorter)
{
	if (!sorter->failure)
		sorter->failure = errno ? errno : EIO;
}

static FILE *open_scratch(struct sorter *sorter)
{
	char path[PATH_MAX];

	TEXT_FORMAT(path, "%s/fabric-check.XXXXXX", scratch_folder());

	int fd = mkstemp(path);

	if (fd < 0) {
		note_failure(sorter);
		return NULL;
	}
	unlink(path);
	return memory_check(fdopen(fd, "w+"));
}

static int compare_items(const void *left, const void *right)
{
	const struct sorter_item *a = left, *b = right;
	int order = memcmp(a->bytes, b->bytes, MIN(a->size, b->size));

	return order ? order : (a->size > b->size) - (a->size < b->size);
}

static void write_item(void *file, const char *bytes, size_t size)
{
	fwrite(&size, sizeof(size), 1, file);
	fwrite(bytes, 1, size, file);
}

static void visit_chunk(struct sorter *sorter, sorter_visitor *visit, void *context)
{
	if (sorter->count)
		qsort(sorter->items, sorter->count, sizeof(*sorter->items), compare_items);
	for (size_t i = 0; i < sorter->count; i++)
		if (i == 0 || compare_items(&sorter->items[i - 1], &sorter->items[i]) != 0)
			visit(context, sorter->items[i].bytes, sorter->items[i].size);
}

static void advance(struct sorter *sorter, struct sorter_run *run)
{
	struct sorter_item *head = &run->head;

	head->bytes = NULL;
	if (!sorter->failure && fread(&head->size, sizeof(head->size), 1, run->file) == 1) {
		head->bytes = memory_check(malloc(head->size));
		if (fread(head->bytes, 1, head->size, run->file) == head->size)
			return;
	}
	if (ferror(run->file))
		note_failure(sorter);
	free(head->bytes);
	head->bytes = NULL;
	fclose(run->file);
}

/* Uses up the runs from `first` on. */
static void merge(struct sorter *sorter, size_t first, sorter_visitor *visit, void *context)
{
	struct sorter_run *start = sorter->runs + first, *end = sorter->runs + sorter->run_count;
	struct sorter_item last = {0};

	for (struct sorter_run *run = start; run < end; run++)
		advance(sorter, run);
	for (;;) {
		struct sorter_run *least = NULL;

		for (struct sorter_run *run = start; run < end; run++)
			if (run->head.bytes && (!least || compare_items(&run->head, &least->head) < 0))
				least = run;
		if (!least)
			break;
		if (!last.bytes || compare_items(&least->head, &last) != 0)
			visit(context, least->head.bytes, least->head.size);
		free(last.bytes);
		last = least->head;
		advance(sorter, least);
	}
	sorter->run_count = first;
	free(last.bytes);
}

static void keep_run(struct sorter *sorter, FILE *file, unsigned merges)
{
	if (fflush(file) != 0 || ferror(file) || fseek(file, 0, SEEK_SET) != 0)
		note_failure(sorter);
	sorter->runs = memory_grow(sorter->runs, sorter->run_count, sizeof(*sorter->runs));
	sorter->runs[sorter->run_count++] = (struct sorter_run){.file = file, .merges = merges};
}

static void spill(struct sorter *sorter)
{
	FILE *file = sorter->failure ? NULL : open_scratch(sorter);

	if (file) {
		visit_chunk(sorter, write_item, file);
		keep_run(sorter, file, 0);
	}
	sorter->used = sorter->count = 0;
	/* Runs of one size become one longer run, so that few are ever open. */
	while (!sorter->failure && sorter->run_count >= RUNS_MERGED_AT_ONCE) {
		size_t first = sorter->run_count - RUNS_MERGED_AT_ONCE;
		unsigned merges = sorter->runs[first].merges;

		if (merges != sorter->runs[sorter->run_count - 1].merges || !(file = open_scratch(sorter)))
			break;
		merge(sorter, first, write_item, file);
		keep_run(sorter, file, merges + 1);
	}
}

void sorter_add(struct sorter *sorter, const void *bytes, size_t size)
{
	if (sorter->used + size > CHUNK_BYTES || sorter->count == CHUNK_ITEMS)
		spill(sorter);
	if (!sorter->count) {
		sorter->chunk = memory_check(realloc(sorter->chunk, MAX(CHUNK_BYTES, size)));
		sorter->items = memory_check(reallocarray(sorter->items, CHUNK_ITEMS, sizeof(*sorter->items)));
	}
	sorter->items[sorter->count++] =
		(struct sorter_item){memcpy(sorter->chunk + sorter->used, bytes, size), size};
	sorter->used += size;
}

bool sorter_finish(struct sorter *sorter, sorter_visitor *visit, void *context, struct error *error)
{
	if (sorter->run_count) {
		spill(sorter);
		merge(sorter, 0, visit, context);
	} else {
		visit_chunk(sorter, visit, context);
	}

	int failure = sorter->failure;

	free(sorter->chunk);
	free(sorter->items);
	free(sorter->runs);
	*sorter = (struct sorter){0};
	return !failure || error_set(error, "no room to sort in %s: %s; set TMPDIR to another folder",
				     scratch_folder(), strerror(failure));
}
