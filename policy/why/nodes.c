#include "policy/why/nodes.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "policy/after_job.h"

/* Slurm's time comes first unless the clocks differ, so a record that is too early is the less likely one. */
enum { TOO_EARLY_WEIGHT = 4 };

/* Where the name is, or would be. */
static size_t place_of(const struct why_nodes *nodes, const char *name)
{
	size_t place = 0;

	for (size_t end = nodes->count; place < end;) {
		size_t middle = (place + end) / 2;

		if (strverscmp(nodes->items[middle]->name, name) < 0)
			place = middle + 1;
		else
			end = middle;
	}
	return place;
}

struct why_node *why_nodes_find(const struct why_nodes *nodes, const char *name)
{
	size_t place = place_of(nodes, name);

	return place < nodes->count && text_equal(nodes->items[place]->name, name) ? nodes->items[place] : NULL;
}

struct why_node *why_nodes_add(struct why_nodes *nodes, const char *name)
{
	struct why_node *node = why_nodes_find(nodes, name);
	size_t place = place_of(nodes, name), size = sizeof(struct why_node *);

	if (node)
		return node;
	node = arena_new(&nodes->arena, 1, sizeof(*node));
	*node = (struct why_node){arena_text(&nodes->arena, name), .host_name = "", .address = "", .reason = ""};
	nodes->items = memory_grow(nodes->items, nodes->count, size);
	memmove(nodes->items + place + 1, nodes->items + place, (nodes->count++ - place) * size);
	return nodes->items[place] = node;
}

void why_nodes_free(struct why_nodes *nodes)
{
	for (size_t i = 0; i < nodes->count; i++) {
		free(nodes->items[i]->checks);
		arena_free(&nodes->items[i]->earlier_arena);
	}
	free(nodes->items);
	arena_free(&nodes->arena);
	*nodes = (struct why_nodes){0};
}

static bool follows_closely(int64_t time, int64_t slurms_time)
{
	return time >= slurms_time - CLOCK_SLACK_S && time <= slurms_time + HOOK_SLACK_S;
}

bool check_bears_on_job(const struct node_check *check, const struct why_job *job)
{
	bool is_fault = false;

	if (why_job_has_id(job, check->job))
		return true;
	for (size_t i = 0; i < check->finding_count; i++)
		is_fault |= after_job_breaks_transfers(check->findings[i].code, check->findings[i].severity);
	for (const struct job_start *start = job->starts; start < job->starts + job->start_count; start++) {
		if (is_fault && check->time >= start->began && check->time <= job_start_end(start))
			return true;
		if (!check->job && check->kind != CHECK_OTHER &&
		    follows_closely(check->time, check->kind == CHECK_PROLOG ? start->began : start->ended))
			return true;
	}
	return false;
}

static int64_t distance(int64_t time, int64_t slurms_time)
{
	return time >= slurms_time ? time - slurms_time : (slurms_time - time) * TOO_EARLY_WEIGHT;
}

/* An older release's epilog does not say when its job began. It is another job's if a prolog came between. */
static bool could_end_start(const struct why_node *node, const struct node_check *epilog,
			    const struct job_start *start)
{
	if (!follows_closely(epilog->time, start->ended))
		return false;
	if (epilog->began)
		return follows_closely(epilog->began, start->began) &&
		       epilog->began <= start->ended + CLOCK_SLACK_S;
	for (const struct node_check *at = node->checks; at < node->checks + node->check_count; at++)
		if (at->kind == CHECK_PROLOG && at->time > start->ended && at->time <= epilog->time)
			return false;
	return true;
}

static bool could_be_of_start(const struct why_node *node, const struct node_check *check,
			      const struct why_job *job, const struct job_start *start)
{
	const struct job_start *next = start + 1 < job->starts + job->start_count ? start + 1 : NULL;

	if (check->job)
		return why_job_has_id(job, check->job) && check->time >= start->began - CLOCK_SLACK_S &&
		       (!next || check->time < next->began - CLOCK_SLACK_S);
	if (check->kind == CHECK_EPILOG)
		return could_end_start(node, check, start);
	return follows_closely(check->time, start->began) && check->time <= job_start_end(start) + CLOCK_SLACK_S;
}

/* One that names the job comes before any that only fits. */
static const struct node_check *find_hook(const struct why_node *node, const struct why_job *job,
					  const struct job_start *start, bool is_epilog)
{
	const struct node_check *best = NULL;
	int64_t least = INT64_MAX;

	for (const struct node_check *at = node->checks; at < node->checks + node->check_count; at++) {
		if (at->kind != (is_epilog ? CHECK_EPILOG : CHECK_PROLOG) ||
		    !could_be_of_start(node, at, job, start))
			continue;

		int64_t off = at->job	   ? -1
			      : !is_epilog ? distance(at->time, start->began)
					   : distance(at->time, start->ended) +
						     (at->began ? distance(at->began, start->began) : 0);

		if (off < least) {
			least = off;
			best = at;
		}
	}
	return best;
}

const struct node_check *node_prolog(const struct why_node *node, const struct why_job *job,
				     const struct job_start *start)
{
	return job->id_count ? find_hook(node, job, start, false) : NULL;
}

/* Without a job, the start is the moment of a log's line, and the epilog that of whichever job ran then. */
const struct node_check *node_epilog(const struct why_node *node, const struct why_job *job,
				     const struct job_start *start)
{
	const struct node_check *first = NULL;

	if (job->id_count)
		return find_hook(node, job, start, true);
	for (const struct node_check *at = node->checks; at < node->checks + node->check_count; at++)
		if (at->kind == CHECK_EPILOG && at->began && at->began <= start->began &&
		    at->time >= start->began && (!first || at->time < first->time))
			first = at;
	return first;
}

const struct node_check *node_as_job_found_it(const struct why_node *node, const struct why_job *job,
					      const struct job_start *start)
{
	const struct node_check *prolog = node_prolog(node, job, start), *after = NULL;
	const struct node_check *before = node->earlier.time ? &node->earlier : NULL;

	for (const struct node_check *at = node->checks; at < node->checks + node->check_count; at++) {
		if (at->time <= start->began && (!before || at->time > before->time))
			before = at;
		if (at->time > start->began && (!after || at->time < after->time))
			after = at;
	}
	return prolog ? prolog : before ? before : after;
}

const struct checked_port *check_find_port(const struct node_check *check, const char *label)
{
	for (size_t i = 0; check && i < check->port_count; i++)
		if (text_equal(check->ports[i].label, label))
			return &check->ports[i];
	return NULL;
}

struct hook_run {
	const char *node;
	const struct node_check *check;
};

static int by_time(const void *left, const void *right)
{
	const struct node_check *a = ((const struct hook_run *)left)->check,
				*b = ((const struct hook_run *)right)->check;

	return a->time != b->time ? (a->time > b->time) - (a->time < b->time) : (int)a->kind - (int)b->kind;
}

/* A prolog begins a new start once the last has ended: with an epilog, or as a prolog stopped it. */
void why_job_starts_from_checks(struct why_job *job, const struct why_nodes *nodes)
{
	struct hook_run *runs = NULL;
	struct job_start *start = NULL;
	size_t count = 0;

	for (size_t i = 0; i < nodes->count; i++) {
		for (size_t j = 0; j < nodes->items[i]->check_count; j++) {
			runs = memory_grow(runs, count, sizeof(*runs));
			runs[count++] = (struct hook_run){nodes->items[i]->name, &nodes->items[i]->checks[j]};
		}
	}
	if (count)
		qsort(runs, count, sizeof(*runs), by_time);
	for (size_t i = 0; i < count; i++) {
		const struct node_check *check = runs[i].check;

		if (!start ||
		    (check->kind == CHECK_PROLOG && check->time > job_start_end(start) + 2 * CLOCK_SLACK_S))
			start = why_job_add_start(job, check->began ? check->began : check->time);
		names_add(&start->nodes, runs[i].node);
		if (check->kind == CHECK_EPILOG || check->stopped_job)
			start->ended = check->time;
	}
	free(runs);
}
