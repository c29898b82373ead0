#include "record/traffic.h"

#include <stdlib.h>
#include <string.h>

#include "util/contract.h"
#include "util/file.h"

/* Raise it when the sample changes its meaning, or link_error_counters their order. */
static const uint64_t format = 1 + (sizeof(struct port_sample) << 8);

enum { MOST_BYTES = 4 * 1024 * 1024 };

void traffic_store(const struct job *job, const struct traffic_sample *sample)
{
	size_t size = traffic_sample_bytes(sample->port_count);
	char *stored = memory_new(1, sizeof(format) + size), path[PATH_MAX];
	struct error ignored;

	memcpy(mempcpy(stored, &format, sizeof(format)), sample, size);
	TEXT_FORMAT(path, TRAFFIC_PATH_FORMAT, job->node, job->id);
	file_replace(path, stored, sizeof(format) + size, 0600, &ignored);
	free(stored);
}

struct traffic_sample *traffic_load(const struct job *job)
{
	char path[PATH_MAX];
	struct error ignored;
	size_t size = 0;

	TEXT_FORMAT(path, TRAFFIC_PATH_FORMAT, job->node, job->id);

	void *stored = file_read_whole(path, MOST_BYTES, &size, &ignored);

	if (stored && size >= sizeof(format) + traffic_sample_bytes(0) &&
	    memcmp(stored, &format, sizeof(format)) == 0) {
		struct traffic_sample *sample =
			memmove(stored, (char *)stored + sizeof(format), size - sizeof(format));

		if (sample->port_count < size && traffic_sample_bytes(sample->port_count) == size - sizeof(format))
			return sample;
	}
	free(stored);
	return NULL;
}
