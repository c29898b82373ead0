#include "check/traffic.h"

#include <pthread.h>
#include <stdlib.h>

#include "probe/traffic.h"
#include "record/probe_lock.h"
#include "util/child.h"
#include "util/clock.h"
#include "util/file.h"

enum { ALLOWED_MS = 1000 };

struct port_reader {
	struct sysfs sysfs;
	const struct port_facts *port;
	struct port_sample *sample;
	pthread_t thread;
	bool has_thread;
};

struct sampling {
	const struct state *state;
	const char *sysroot;
	struct traffic_sample *sample;
	struct port_reader *readers;
};

static void *read_port(void *context)
{
	struct port_reader *reader = context;

	traffic_read_port(&reader->sysfs, reader->port, reader->sample);
	return NULL;
}

/* The lock allows no second child while one is blocked in a driver. */
static void sample_in_child(void *context, int out)
{
	const struct sampling *sampling = context;
	struct traffic_sample *sample = sampling->sample;
	struct probe_lock lock = {
		.subject = "traffic", .deadline_ms = clock_now_ms() + ALLOWED_MS, .stuck_after_ms = INT64_MAX};
	struct probe_result refusal;
	struct sysfs sysfs;

	if (!sysfs_open(&sysfs, sampling->sysroot) || !probe_lock_take(sampling->state, &lock, &refusal))
		return;
	for (size_t i = 0; i < sample->port_count; i++) {
		struct port_reader *reader = &sampling->readers[i];

		reader->sysfs = sysfs;
		reader->has_thread = i > 0 && pthread_create(&reader->thread, NULL, read_port, reader) == 0;
	}
	traffic_read_interfaces(&sysfs, sample);
	for (size_t i = 0; i < sample->port_count; i++) {
		if (sampling->readers[i].has_thread)
			pthread_join(sampling->readers[i].thread, NULL);
		else
			read_port(&sampling->readers[i]);
	}
	file_write_all(out, sample, traffic_sample_bytes(sample->port_count));
}

struct traffic_sample *traffic_collect(const struct quick_check *check, const struct state *state,
				       const char *sysroot)
{
	size_t most = check->judgement.ports ? check->facts.port_count : 0;
	struct traffic_sample *sample = memory_new(1, traffic_sample_bytes(most));
	struct port_reader *readers = memory_new(most, sizeof(*readers));

	sample->taken_ms = clock_now_ms();
	for (size_t i = 0; i < most; i++) {
		const struct port_facts *port = &check->facts.ports[i];
		const struct port_judgement *judged = &check->judgement.ports[i];
		struct port_sample *entry = &sample->ports[sample->port_count];

		if (judged->status == PORT_UNJUDGED || !port_is_active(port) ||
		    port->attempt.outcome != PROBE_PASSED)
			continue;
		TEXT_COPY(entry->label, port->label);
		entry->is_for_jobs = judged->rule->use != USE_HEALTH;
		entry->is_infiniband = port->link_layer == LINK_LAYER_INFINIBAND;
		readers[sample->port_count++] = (struct port_reader){.port = port, .sample = entry};
	}

	bool is_taken = sample->port_count &&
			child_ask(sample_in_child, &(struct sampling){state, sysroot, sample, readers}, ALLOWED_MS,
				  sample, traffic_sample_bytes(sample->port_count));

	free(readers);
	if (is_taken)
		return sample;
	free(sample);
	return NULL;
}
