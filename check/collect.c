#include "check/collect.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "check/roce.h"
#include "probe/gpus.h"
#include "probe/stack.h"
#include "probe/survey.h"
#include "util/file.h"

struct probe_result attempt_unanswered(const struct child *child, int64_t allowed_ms)
{
	if (child->end == CHILD_ABANDONED)
		return probe_result_of(PROBE_TIMED_OUT, "gave no answer in %g s", (double)allowed_ms / 1000);
	if (child->end == CHILD_NOT_STARTED)
		return probe_result_of(PROBE_INCONCLUSIVE, "could not be probed: %s", strerror(child->cause));
	return probe_result_of(PROBE_INCONCLUSIVE, "lost its probe: %s",
			       child->cause ? strsignal(child->cause) : "it ended early");
}

struct probe_result attempt_unreadable(const char *sysroot, int number)
{
	return probe_result_of(PROBE_INCONCLUSIVE, "could not read %s/sys: %s", sysroot ? sysroot : "",
			       strerror(number));
}

static struct probe_result collection_unanswered(const struct collection *collection, const struct child *child)
{
	return attempt_unanswered(child, collection->group->settings.checks.deadline.quick_ms - collection->cut_ms);
}

struct probe_lock collection_lock(const struct collection *collection, const char *subject)
{
	return (struct probe_lock){.subject = subject,
				   .deadline_ms = collection->deadline_ms,
				   .stuck_after_ms = collection->group->settings.checks.stuck_after_ms};
}

static void survey(const struct collection *collection, struct node_facts *facts)
{
	struct sysfs sysfs;

	if (sysfs_open(&sysfs, collection->sysroot)) {
		if (collection->group->rules.count)
			survey_ports(&sysfs, collection->group, facts);
		stack_read(&sysfs, collection->group, collection->reads_all_versions, facts);
		if (collection->group->gpudirect && !collection->opens_no_device)
			gpus_read(&sysfs, collection->group, facts);
	} else {
		sysfs.trouble = errno;
	}
	if (sysfs.trouble)
		facts->survey = attempt_unreadable(collection->sysroot, sysfs.trouble);
	sysfs_close(&sysfs);
}

/* A fork costs as much as all the reads, so the child that lists the ports goes on with the first device. */
static void survey_in_child(void *context, int out)
{
	const struct collection *collection = context;
	struct probe_lock lock = collection_lock(collection, "sysfs");
	struct node_facts facts = {.survey.outcome = PROBE_PASSED, .stack.uptime_ms = NOT_KNOWN};

	if (probe_lock_take(&collection->state, &lock, &facts.survey))
		survey(collection, &facts);
	probe_lock_release(&lock);

	struct device_work first = device_next(collection, &facts, 0);

	if (file_write_all(out, &facts, sizeof(facts)) &&
	    file_write_all(out, facts.ports, facts.port_count * sizeof(*facts.ports)) &&
	    facts.survey.outcome == PROBE_PASSED && first.port_count)
		device_probe(&first, out);
}

static void take_survey(const struct collection *collection, struct child *child, struct node_facts *facts)
{
	struct node_facts *head = child_take(child, sizeof(*head), collection->deadline_ms);
	struct port_facts *ports =
		head ? child_take(child, head->port_count * sizeof(*ports), collection->deadline_ms) : NULL;

	*facts = ports ? *head : (struct node_facts){.stack.uptime_ms = NOT_KNOWN};
	facts->ports = ports;
	if (!ports)
		facts->survey = collection_unanswered(collection, child);
	free(head);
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
		if (work->ports[i].attempt.outcome == PROBE_NOT_RUN)
			work->ports[i].attempt = collection_unanswered(work->collection, child);
}

/* Returns the line to a child that may stand by, or -1. */
static int start(const struct collection *collection, struct child *child, child_work *work, void *context)
{
	if (collection->standbys)
		return child_start_with_line(child, work, context);
	child_start(child, work, context);
	return -1;
}

static void keep_or_free(const struct device_work *work, struct child *child, int line)
{
	if (device_stands_by(child)) {
		standbys_add(work->collection->standbys, work->ports->device.name, child, line);
		return;
	}
	if (line >= 0)
		close(line);
	child_free(child);
}

void collect_facts(const struct collection *collection, struct node_facts *facts)
{
	struct child surveyor;

	standbys_dismiss(collection->standbys);

	int surveyors_line = start(collection, &surveyor, survey_in_child, (void *)collection);

	take_survey(collection, &surveyor, facts);

	struct device_work *works = memory_new(facts->port_count + 1, sizeof(*works));
	struct child *children = memory_new(facts->port_count + 1, sizeof(*children));
	int *lines = memory_new(facts->port_count + 1, sizeof(*lines));
	size_t count = 1;

	children[0] = surveyor;
	lines[0] = surveyors_line;
	if (facts->survey.outcome == PROBE_PASSED)
		works[0] = device_next(collection, facts, 0);
	for (const struct device_work *last = works; last->port_count; last++) {
		works[count] =
			device_next(collection, facts, (size_t)(last->ports - facts->ports) + last->port_count);
		if (works[count].port_count) {
			lines[count] = start(collection, &children[count], device_probe, &works[count]);
			count++;
		}
	}
	child_await_answers(children, count, device_stands_by, collection->deadline_ms);
	for (size_t i = 0; i < count; i++) {
		take_answers(&works[i], &children[i]);
		keep_or_free(&works[i], &children[i], lines[i]);
	}
	free(lines);
	free(children);
	free(works);
	roce_collect(collection, facts);
}
