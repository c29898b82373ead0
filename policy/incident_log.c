#include "policy/incident_log.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* Nodes learn of a mend one health check at a time, so the last of many is no news for this long. */
enum { REMNANT_S = 600, LEAST_GROWTH = 8 };

static int by_id(const void *left, const void *right)
{
	return strcmp(((const struct logged_incident *)left)->incident.id,
		      ((const struct logged_incident *)right)->incident.id);
}

static struct logged_incident *find(const struct incident_log *log, const struct incident *incident)
{
	struct logged_incident key = {.incident = *incident};

	return log->count ? bsearch(&key, log->items, log->count, sizeof(key), by_id) : NULL;
}

static void add(struct incident_log *log, const struct logged_incident *entry)
{
	log->items = memory_grow(log->items, log->count, sizeof(*entry));
	log->items[log->count] = *entry;
	log->items[log->count++].incident.members = NULL;
}

static bool is_remnant(const struct incident *incident, const struct incident_log *ended)
{
	for (size_t i = 0; incident->cause == CAUSE_NODE && i < ended->count; i++)
		if (ended->items[i].incident.cause != CAUSE_NODE &&
		    text_equal(ended->items[i].incident.code, incident->code) &&
		    incident->since < ended->items[i].ended_at)
			return true;
	return false;
}

/* Keeps in `ended` those that may have left a node behind, or whose end is still to be told. */
static bool end_the_absent(const struct incident_log *log, const bool *lasts, int64_t now,
			   struct incident_log *ended, incident_listener *tell, void *context)
{
	bool any = false;

	for (size_t i = 0; i < log->count; i++) {
		struct logged_incident entry = log->items[i];

		if (!lasts[i] && !entry.ended_at) {
			any = true;
			entry.ended_at = now;
			entry.incident.node_count = entry.incident.in_service = entry.incident.drained = 0;
		}
		if (!lasts[i] && entry.told_count && tell(context, &entry.incident, INCIDENT_ENDS))
			entry.told_count = 0;
		if (!lasts[i] && (entry.told_count ||
				  (entry.incident.cause != CAUSE_NODE && llabs(now - entry.ended_at) < REMNANT_S)))
			add(ended, &entry);
	}
	return any;
}

bool incident_log_update(struct incident_log *log, const struct cluster_view *view, incident_listener *tell,
			 void *context)
{
	const struct incident *end = view->incidents + view->incident_count;
	bool *lasts = memory_new(log->count + 1, sizeof(*lasts));
	struct incident_log next = {0}, ended = {0};

	for (const struct incident *incident = view->incidents; incident < end; incident++) {
		const struct logged_incident *old = find(log, incident);

		if (old)
			lasts[old - log->items] = true;
	}

	bool frees_jobs = end_the_absent(log, lasts, view->time, &ended, tell, context);

	for (const struct incident *incident = view->incidents; incident < end; incident++) {
		const struct logged_incident *old = find(log, incident);
		struct logged_incident entry = old && !old->ended_at ? *old : (struct logged_incident){0};
		bool has_halved = entry.most_in_service && 2 * incident->in_service <= entry.most_in_service;
		bool is_news = entry.told_count ? incident->node_count >=
							  entry.told_count + MAX(entry.told_count, LEAST_GROWTH)
						: !is_remnant(incident, &ended);

		if (is_news && tell(context, incident, entry.told_count ? INCIDENT_GROWS : INCIDENT_BEGINS))
			entry.told_count = incident->node_count;
		frees_jobs |= has_halved;
		entry.most_in_service = MAX(incident->in_service, has_halved ? 0 : entry.most_in_service);
		entry.incident = *incident;
		add(&next, &entry);
	}
	for (size_t i = 0; i < ended.count; i++)
		add(&next, &ended.items[i]);
	if (next.count)
		qsort(next.items, next.count, sizeof(*next.items), by_id);
	free(ended.items);
	free(lasts);
	free(log->items);
	*log = next;
	return frees_jobs;
}
