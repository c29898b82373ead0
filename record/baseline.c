#include "record/baseline.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "policy/judge.h"
#include "util/contract.h"
#include "util/file.h"

enum { BASELINE_FORMAT = 1, BASELINE_MODE = 0600, MOST_BYTES = 4 * 1024 * 1024 };

struct stored {
	uint32_t format, port_bytes;
	struct baseline_port ports[];
};

/* Member by member, so that like readings give like bytes. */
struct baseline baseline_of(const struct node_facts *facts, const struct judgement *judgement)
{
	struct baseline baseline = {memory_new(facts->port_count, sizeof(*baseline.ports)), facts->port_count, 0};

	for (size_t i = 0; i < facts->port_count; i++) {
		TEXT_COPY(baseline.ports[i].label, facts->ports[i].label);
		baseline.ports[i].was_working = judgement->ports[i].status == PORT_WORKING;
		for (size_t j = 0; j < MOST_COUNTERS; j++) {
			const struct counter_reading *reading = &facts->ports[i].counters[j].reading;

			baseline.ports[i].readings[j].state = reading->state;
			baseline.ports[i].readings[j].source = reading->source;
			baseline.ports[i].readings[j].value = reading->value;
		}
	}
	return baseline;
}

/* The caller frees it. */
static struct stored *stored_form(const struct baseline *baseline, size_t *size)
{
	*size = sizeof(struct stored) + baseline->count * sizeof(*baseline->ports);

	struct stored *stored = memory_new(1, *size);

	*stored = (struct stored){BASELINE_FORMAT, sizeof(struct baseline_port)};
	memcpy(stored->ports, baseline->ports, baseline->count * sizeof(*baseline->ports));
	return stored;
}

void baseline_store(const struct job *job, const struct baseline *baseline)
{
	char path[PATH_MAX];
	struct error ignored;
	size_t size;
	struct stored *stored = stored_form(baseline, &size);

	TEXT_FORMAT(path, BASELINE_PATH_FORMAT, job->node, job->id);
	file_replace(path, stored, size, BASELINE_MODE, &ignored);
	free(stored);
}

void baseline_write_pattern(const struct baseline *baseline, enum shortcut_kind kind, FILE *shortcut)
{
	size_t size;
	struct stored *stored = stored_form(baseline, &size);

	shortcut_write_item(shortcut, (struct shortcut_item){kind, .mode = BASELINE_MODE,
							     .text = (const char *)stored, .text_bytes = size});
	free(stored);
}

bool baseline_load(const struct job *job, struct baseline *baseline)
{
	char path[PATH_MAX];
	struct error ignored;
	struct stat status;
	size_t size = 0;

	TEXT_FORMAT(path, BASELINE_PATH_FORMAT, job->node, job->id);

	struct stored *stored = (void *)file_read_whole(path, MOST_BYTES, &size, &ignored);
	bool fits = stored && size >= sizeof(*stored) && stored->format == BASELINE_FORMAT &&
		    stored->port_bytes == sizeof(struct baseline_port);

	*baseline = (struct baseline){.count = fits ? (size - sizeof(*stored)) / sizeof(struct baseline_port) : 0};
	baseline->ports = memory_new(baseline->count, sizeof(*baseline->ports));
	if (fits)
		memcpy(baseline->ports, stored->ports, baseline->count * sizeof(*baseline->ports));
	if (fits && stat(path, &status) == 0)
		baseline->time = status.st_mtime;
	free(stored);
	return fits;
}

const struct baseline_port *baseline_find(const struct baseline *baseline, const char *label)
{
	for (size_t i = 0; i < baseline->count; i++)
		if (strncmp(baseline->ports[i].label, label, sizeof(baseline->ports[i].label)) == 0)
			return &baseline->ports[i];
	return NULL;
}
