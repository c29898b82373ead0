#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "check/dmabuf.h"
#include "check/runner.h"
#include "policy/match.h"
#include "probe/counters.h"
#include "probe/link.h"
#include "probe/loopback.h"
#include "probe/pcie.h"
#include "record/probe_cache.h"
#include "record/samples.h"
#include "util/file.h"
#include "util/hash.h"

/* A child's last answer, if it stays, is for a port of this number. */
enum { STANDS_BY = -1 };

/* What the threads of its ports share. */
struct device {
	const struct device_work *work;
	struct sysfs sysfs;
	int out;
	pthread_mutex_t out_lock; /* the answers of two ports must not mix in the pipe */
	struct loopback_device verbs;
	pthread_mutex_t pcie_lock;
	const struct pcie_facts *pcie; /* once a port has read it */
};

struct port_thread {
	struct device *device;
	struct port_facts *port;
	pthread_t id;
	bool is_started;
};

static const struct port_rule *judging_rule(const struct group *group, const struct port_facts *port)
{
	const struct port_rule *rule = match_owner(group, port);

	return rule && rule->use != USE_IGNORE ? rule : NULL;
}

struct device_work device_next(const struct collection *collection, const struct node_facts *facts, size_t from)
{
	for (size_t first = from, end = from; first < facts->port_count; first = end) {
		bool is_judged = false;

		while (end < facts->port_count &&
		       text_equal(facts->ports[end].device.name, facts->ports[first].device.name))
			is_judged |= judging_rule(collection->group, &facts->ports[end++]) != NULL;
		if (is_judged)
			return (struct device_work){collection, &facts->ports[first], end - first,
						    facts->stack.uptime_ms};
	}
	return (struct device_work){0};
}

static void read_pcie_once(struct device *device, struct sysfs *sysfs, struct port_facts *port)
{
	pthread_mutex_lock(&device->pcie_lock);
	if (device->pcie) {
		port->device.pcie = *device->pcie;
	} else if (port->device.kind == DEVICE_PHYSICAL) {
		pcie_read(sysfs, &port->device);
		device->pcie = &port->device.pcie;
	}
	pthread_mutex_unlock(&device->pcie_lock);
}

/* That asks the firmware, but a link can't drop without its carrier. So the count holds while the carrier's does.
 */
static void read_physical_drops(const struct state *state, struct port_facts *port)
{
	struct counter_reading *drops = &port->counters[FLAP_INDEX].reading, physical;
	struct probe_cache cache = {port->label, "drops", hash_term(drops->source, (uint64_t)drops->value)};
	int64_t stored_ms;

	if (!probe_cache_load(state, &cache, &physical, sizeof(physical), &stored_ms)) {
		physical = counters_read_physical_drops(port);
		probe_cache_store(state, &cache, &physical, sizeof(physical));
	}
	if (physical.state == READING_GOOD) {
		*drops = physical;
		port->link.drops_count_settings = false;
	}
}

static void read_health(struct device *device, struct sysfs *sysfs, struct port_facts *port)
{
	const struct device_work *work = device->work;
	const struct settings *settings = &work->collection->group->settings;
	bool is_booting = checks_take_as_booting(&settings->checks, work->uptime_ms);
	struct state samples = work->collection->state;
	struct counter_watch watch;

	if (work->collection->is_comparison && samples.access == STATE_WRITE)
		samples.access = STATE_READ;
	if (settings->severity[CODE_PCIE] != SEVERITY_IGNORE)
		read_pcie_once(device, sysfs, port);
	counter_watch_plan(settings, &watch);
	counters_read(sysfs, &watch, port);
	if (port->link.drops_count_settings && sysfs->is_live)
		read_physical_drops(&work->collection->state, port);
	samples_advance(&samples, &watch, is_booting, port);
}

static void send_port(struct device *device, const struct port_facts *port)
{
	pthread_mutex_lock(&device->out_lock);
	file_write_all(device->out, port, sizeof(*port));
	pthread_mutex_unlock(&device->out_lock);
}

static struct probe_result probe_port(struct device *device, struct port_facts *port)
{
	const struct collection *collection = device->work->collection;
	const struct port_rule *rule = judging_rule(collection->group, port);
	struct sysfs sysfs = device->sysfs;

	if (port->is_link_layer_unread)
		return port->attempt;
	if (!rule)
		return (struct probe_result){.outcome = PROBE_PASSED};
	link_read(&sysfs, rule, port);
	if (export_has_trait(collection->group, NEEDS_IP_INTERFACE) && !rule->ipoib)
		ipoib_read(&sysfs, rule, port);
	if (sysfs.trouble) {
		port->link_known = false;
		return attempt_unreadable(collection->sysroot, sysfs.trouble);
	}
	/* The link may have shown it to be a management function, which the rule no longer matches. */
	if (port_is_active(port) && judging_rule(collection->group, port) && !match_is_in_doubt(rule, port)) {
		send_port(device, port);
		read_health(device, &sysfs, port);
		if (sysfs.is_live && !collection->opens_no_device)
			probes_run(&(struct probe_stage){collection, port, &device->verbs,
							 .device_port_count = device->work->port_count,
							 .uptime_ms = device->work->uptime_ms});
		dmabuf_collect(collection, &sysfs, port);
	}
	return (struct probe_result){.outcome = PROBE_PASSED};
}

static void *answer_for_port(void *context)
{
	const struct port_thread *thread = context;

	thread->port->attempt = probe_port(thread->device, thread->port);
	send_port(thread->device, thread->port);
	return NULL;
}

/* The first port needs no thread of its own, and one that gets none is probed after it. */
static void answer_side_by_side(struct device *device)
{
	size_t count = device->work->port_count;
	struct port_thread *threads = memory_new(count, sizeof(*threads));

	for (size_t i = 0; i < count; i++) {
		threads[i] = (struct port_thread){.device = device, .port = &device->work->ports[i]};
		threads[i].is_started =
			i > 0 && pthread_create(&threads[i].id, NULL, answer_for_port, &threads[i]) == 0;
	}
	for (size_t i = 0; i < count; i++) {
		if (threads[i].is_started)
			pthread_join(threads[i].id, NULL);
		else
			answer_for_port(&threads[i]);
	}
	free(threads);
}

static bool is_fit_to_stand_by(const struct device *device)
{
	for (size_t i = 0; i < device->work->port_count; i++)
		if (device->work->ports[i].loopback.outcome >= PROBE_FAILED)
			return false;
	return device->work->collection->standbys && device->verbs.context;
}

/* The kernel closes the device when the child ends. */
static void stand_by(struct device *device, struct probe_lock *lock)
{
	probe_lock_release(lock);
	send_port(device, &(struct port_facts){.number = STANDS_BY});
	device->work->collection->standbys->serve(device->verbs.context, device->out);
}

bool device_stands_by(const struct child *child)
{
	struct port_facts last;

	if (child->end != CHILD_RUNNING || !child->length || child->length % sizeof(last))
		return false;
	memcpy(&last, child->output + child->length - sizeof(last), sizeof(last));
	return last.number == STANDS_BY;
}

void device_probe(void *context, int out)
{
	const struct device_work *work = context;
	const struct collection *collection = work->collection;
	struct device device = {.work = work,
				.out = out,
				.out_lock = PTHREAD_MUTEX_INITIALIZER,
				.pcie_lock = PTHREAD_MUTEX_INITIALIZER};
	struct probe_lock lock = collection_lock(collection, work->ports[0].device.name);
	struct probe_result refusal;

	if (!sysfs_open(&device.sysfs, collection->sysroot)) {
		refusal = attempt_unreadable(collection->sysroot, errno);
	} else if (probe_lock_take(&collection->state, &lock, &refusal)) {
		answer_side_by_side(&device);
		if (is_fit_to_stand_by(&device))
			stand_by(&device, &lock);
		else
			loopback_close(&device.verbs);
		return;
	}
	for (size_t i = 0; i < work->port_count; i++) {
		work->ports[i].attempt = refusal;
		send_port(&device, &work->ports[i]);
	}
}
