#include "prolog/collect.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "policy/match.h"
#include "probe/counters.h"
#include "probe/link.h"
#include "probe/loopback.h"
#include "probe/pcie.h"
#include "probe/stack.h"
#include "probe/stack_parts.h"
#include "probe/survey.h"
#include "prolog/record/memo.h"
#include "prolog/record/samples.h"
#include "prolog/record/turn.h"
#include "util/file.h"
#include "util/hash.h"
#include "util/limit.h"

enum { LEAST_PATIENCE_MS = 500 };

struct attempt attempt_unanswered(const struct child *child, int64_t allowed_ms)
{
	struct attempt attempt = {.progress = child->end == CHILD_ABANDONED ? PROGRESS_TIMED_OUT : PROGRESS_BROKEN};

	if (child->end == CHILD_ABANDONED)
		TEXT_FORMAT(attempt.detail, "gave no answer in %g s", (double)allowed_ms / 1000);
	else if (child->end == CHILD_NOT_STARTED)
		TEXT_FORMAT(attempt.detail, "could not be probed: %s", strerror(child->cause));
	else
		TEXT_FORMAT(attempt.detail, "lost its probe: %s",
			    child->cause ? strsignal(child->cause) : "it ended early");
	return attempt;
}

static struct attempt unreadable(const char *sysroot, int number)
{
	struct attempt attempt = {.progress = PROGRESS_BROKEN};

	TEXT_FORMAT(attempt.detail, "could not read %s/sys: %s", sysroot ? sysroot : "", strerror(number));
	return attempt;
}

static bool take_turn(const struct collection *collection, const char *subject, struct attempt *refusal)
{
	struct turn_request request = {.subject = subject,
				       .deadline_ms = collection->deadline_ms,
				       .stuck_after_ms = collection->group->settings.checks.stuck_after_ms};

	return turn_take(&collection->state, &request, refusal);
}

/* Sends the node's facts, then its ports. */
static void survey_in_child(void *context, int out)
{
	const struct collection *collection = context;
	struct node_facts facts = {.survey.progress = PROGRESS_DONE, .stack.uptime_ms = NOT_KNOWN};
	struct sysfs sysfs;

	if (take_turn(collection, "sysfs", &facts.survey)) {
		if (sysfs_open(&sysfs, collection->sysroot)) {
			if (collection->group->rules.count)
				survey_ports(&sysfs, collection->group, &facts);
			stack_read(&sysfs, &collection->group->stack, &facts.stack);
			if (collection->reads_all_versions)
				stack_read_versions(&sysfs, &facts.stack);
			stack_parts_read(&sysfs, collection->group, &facts);
			if (collection->group->consumers & BIT(CONSUMER_OPENMPI))
				facts.stack.openib_is_filtered = stack_openib_is_filtered(&sysfs);
		} else {
			sysfs.trouble = errno;
		}
		if (sysfs.trouble)
			facts.survey = unreadable(collection->sysroot, sysfs.trouble);
	}
	if (file_write_all(out, &facts, sizeof(facts)))
		file_write_all(out, facts.ports, facts.port_count * sizeof(*facts.ports));
}

static void survey(const struct collection *collection, struct node_facts *facts)
{
	struct child child;

	child_start(&child, survey_in_child, (void *)collection);
	child_await(&child, 1, collection->deadline_ms);
	*facts = (struct node_facts){0};
	if (child.length >= sizeof(*facts))
		memcpy(facts, child.output, sizeof(*facts));

	size_t port_bytes = facts->port_count * sizeof(*facts->ports);

	if (child.length == sizeof(*facts) + port_bytes) {
		facts->ports = memcpy(memory_new(port_bytes, 1), child.output + sizeof(*facts), port_bytes);
	} else {
		*facts = (struct node_facts){.stack.uptime_ms = NOT_KNOWN};
		facts->survey = attempt_unanswered(&child, collection->group->settings.checks.deadline.quick_ms);
	}
	child_free(&child);
}

static const struct port_rule *judging_rule(const struct group *group, const struct port_facts *port)
{
	const struct port_rule *rule = match_owner(group, port);

	return rule && rule->use != USE_IGNORE ? rule : NULL;
}

static uint64_t loopback_key(const struct loopback_plan *plan, const struct port_facts *port)
{
	const struct link_facts *link = &port->link;
	char text[160];

	TEXT_FORMAT(text, "%zu %d %d %d %d %d %s", plan->max_message_bytes, link->rate_mbps, link->mtu_bytes,
		    link->gid.index, link->pkey.index, link->pkey.value, port->device.firmware);
	return hash_add(hash_add(HASH_START, text, strlen(text)), link->gid.address, sizeof(link->gid.address));
}

static void loop_back(const struct collection *collection, struct loopback_device *device, struct port_facts *port)
{
	const struct checks *checks = &collection->group->settings.checks;
	/* Two tries that see no completion must fit in the deadline, or the fault would pass for a timeout. */
	struct loopback_plan plan = {(size_t)MIN(checks->max_message_bytes, MAX(limit_lockable_bytes() / 4, 1)),
				     MAX(checks->deadline.quick_ms / 4, LEAST_PATIENCE_MS)};
	struct memo memo = {port->label, "loopback", loopback_key(&plan, port)};
	int64_t stored_ms;

	if (collection->state.access == STATE_WRITE &&
	    memo_recall(&collection->state, &memo, &port->loopback, sizeof(port->loopback), &stored_ms)) {
		bool overlapped = stored_ms > collection->started_ms;
		bool is_recent_pass = port->loopback.outcome == LOOPBACK_PASSED &&
				      collection->started_ms - stored_ms < checks->reuse_ms;

		if ((overlapped && port->loopback.outcome != LOOPBACK_INCONCLUSIVE) ||
		    (is_recent_pass && collection->may_reuse))
			return;
	}
	loopback_run(device, &plan, port);
	memo_store(&collection->state, &memo, &port->loopback, sizeof(port->loopback));
}

struct device_work {
	const struct collection *collection;
	struct port_facts *ports;
	size_t port_count;
	int64_t uptime_ms;
};

static void read_health(const struct device_work *work, struct sysfs *sysfs, struct port_facts *port)
{
	const struct settings *settings = &work->collection->group->settings;
	bool is_booting = work->uptime_ms != NOT_KNOWN && work->uptime_ms < settings->checks.boot_grace_ms;
	struct counter_watch watch;

	if (settings->severity[CODE_PCIE] != SEVERITY_IGNORE)
		pcie_read(sysfs, &port->device);
	counter_watch_plan(settings, &watch);
	counters_read(sysfs, &watch, port);
	samples_advance(&work->collection->state, &watch, is_booting, port);
}

/* Sends a port's facts again whenever they grow, so that a hang loses only what comes after it. */
static void probe_in_child(void *context, int out)
{
	const struct device_work *work = context;
	const struct collection *collection = work->collection;
	struct attempt attempt = {.progress = PROGRESS_DONE};
	struct loopback_device device = {0};
	struct sysfs sysfs;

	if (!sysfs_open(&sysfs, collection->sysroot))
		attempt = unreadable(collection->sysroot, errno);
	else
		take_turn(collection, work->ports[0].device.name, &attempt);
	for (size_t i = 0; i < work->port_count && attempt.progress == PROGRESS_DONE; i++) {
		struct port_facts *port = &work->ports[i];
		const struct port_rule *rule = judging_rule(collection->group, port);

		if (rule)
			link_read(&sysfs, rule, port);
		if (rule && (collection->group->consumers & (BIT(CONSUMER_DAPL) | BIT(CONSUMER_LIBFABRIC))))
			link_read_interface(&sysfs, rule, port);
		if (sysfs.trouble) {
			attempt = unreadable(collection->sysroot, sysfs.trouble);
			port->link_known = false;
		}
		file_write_all(out, port, sizeof(*port));
	}
	for (size_t i = 0; i < work->port_count; i++) {
		struct port_facts *port = &work->ports[i];
		/* The link may have shown it to be a management function, which the rule no longer matches. */
		bool is_usable = attempt.progress == PROGRESS_DONE && port_is_active(port) &&
				 judging_rule(collection->group, port);

		if (is_usable)
			read_health(work, &sysfs, port);
		if (is_usable && sysfs.is_live && !collection->opens_no_device)
			loop_back(collection, &device, port);
		port->attempt = attempt;
		file_write_all(out, port, sizeof(*port));
	}
	loopback_close(&device);
}

static void take_answers(const struct device_work *work, const struct child *child)
{
	for (size_t at = 0; at + sizeof(struct port_facts) <= child->length; at += sizeof(struct port_facts)) {
		struct port_facts answer;

		memcpy(&answer, child->output + at, sizeof(answer));
		for (size_t i = 0; i < work->port_count; i++)
			if (work->ports[i].number == answer.number)
				work->ports[i] = answer;
	}
	for (size_t i = 0; i < work->port_count; i++)
		if (work->ports[i].attempt.progress == PROGRESS_NOT_RUN)
			work->ports[i].attempt = attempt_unanswered(
				child, work->collection->group->settings.checks.deadline.quick_ms);
}

static void probe_devices(const struct collection *collection, struct node_facts *facts)
{
	struct device_work *works = memory_new(facts->port_count, sizeof(*works));
	struct child *children = memory_new(facts->port_count, sizeof(*children));
	size_t count = 0;

	for (size_t first = 0, end = 0; first < facts->port_count; first = end) {
		bool is_judged = false;

		while (end < facts->port_count &&
		       text_equal(facts->ports[end].device.name, facts->ports[first].device.name))
			is_judged |= judging_rule(collection->group, &facts->ports[end++]) != NULL;
		if (is_judged) {
			works[count] = (struct device_work){collection, &facts->ports[first], end - first,
							    facts->stack.uptime_ms};
			child_start(&children[count], probe_in_child, &works[count]);
			count++;
		}
	}
	child_await(children, count, collection->deadline_ms);
	for (size_t i = 0; i < count; i++) {
		take_answers(&works[i], &children[i]);
		child_free(&children[i]);
	}
	free(children);
	free(works);
}

void collect_facts(const struct collection *collection, struct node_facts *facts)
{
	survey(collection, facts);
	if (facts->survey.progress == PROGRESS_DONE)
		probe_devices(collection, facts);
}
