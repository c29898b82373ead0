#include "probe/trace.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "util/memory.h"

enum { MOST_READS = 4096 };

struct read {
	char path[232];
	uint64_t fingerprint;
	uint32_t kind, most_bytes, is_live;
};

/* A child that is killed between the two counts leaves them apart. */
static struct trace {
	atomic_size_t begun, noted;
	struct read reads[MOST_READS];
} * trace;

void trace_begin(void)
{
	void *shared = mmap(NULL, sizeof(*trace), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	trace = shared == MAP_FAILED ? NULL : shared;
}

void trace_end(void)
{
	if (trace)
		munmap(trace, sizeof(*trace));
	trace = NULL;
}

bool trace_is_on(void)
{
	return trace != NULL;
}

void trace_note(const struct sysfs *sysfs, const struct shortcut_item *read)
{
	/* It always differs, and only ever softens a finding. */
	if (!trace || text_equal(read->path, "proc/uptime"))
		return;

	size_t index = trace->begun++, length = strlen(read->path);

	if (index >= MOST_READS || length >= sizeof(trace->reads->path))
		return;
	trace->reads[index] = (struct read){"", read->fingerprint, read->kind, read->most_bytes, sysfs->is_live};
	memcpy(trace->reads[index].path, read->path, length);
	trace->noted++;
}

static int compare(const void *left, const void *right)
{
	const struct read *a = left, *b = right;
	int by_path = strcmp(a->path, b->path);

	if (by_path || a->fingerprint != b->fingerprint)
		return by_path ? by_path : a->fingerprint < b->fingerprint ? -1 : 1;
	if (a->kind != b->kind)
		return (int)a->kind - (int)b->kind;
	return a->most_bytes != b->most_bytes ? (int)a->most_bytes - (int)b->most_bytes
					      : (int)a->is_live - (int)b->is_live;
}

/* The reads of a port are those that wait for its firmware. */
static size_t length_of_device(const char *path)
{
	const char *ports = strstr(path, "/ports/");

	return ports ? (size_t)(ports - path) + 1 : 0;
}

bool trace_write(FILE *stream, const char *sysroot)
{
	size_t count = trace ? trace->noted : 0;

	if (!trace || count != trace->begun)
		return false;

	struct read *reads = memory_new(count + 1, sizeof(*reads));
	const char *last_device = "";
	uint32_t lanes = 0;
	bool all_fit = true;

	memcpy(reads, trace->reads, count * sizeof(*reads));
	qsort(reads, count, sizeof(*reads), compare);
	for (const struct read *at = reads; at < reads + count; at++) {
		size_t device_length = length_of_device(at->path);
		bool is_below_sysroot = sysroot && !at->is_live && at->path[0] != '/';
		char path[PATH_MAX];

		if (at > reads && compare(at - 1, at) == 0)
			continue;
		if (device_length && strncmp(at->path, last_device, device_length) != 0) {
			last_device = at->path;
			lanes++;
		}
		all_fit &= TEXT_FORMAT(path, "%s/%s", is_below_sysroot ? sysroot : "", at->path);
		shortcut_write_item(stream,
				    (struct shortcut_item){at->kind, device_length ? lanes : 0, at->most_bytes,
							   .fingerprint = at->fingerprint, .path = path});
	}
	free(reads);
	return all_fit;
}
