/* What `watch` remembers of the last round's incidents. Losing it costs only news that is told twice. */
#pragma once

#include "policy/cluster_view.h"

/* Flat, so that it can be stored. */
struct logged_incident {
	struct incident incident; /* without its members */
	size_t told_count;	  /* its size when it was last told; 0 if it has not been */
	size_t most_in_service;	  /* since the jobs were last looked at */
	int64_t ended_at;	  /* 0 while it lasts */
};

/* In the order of the ids. Starts as {0}; the caller frees the items. */
struct incident_log {
	struct logged_incident *items;
	size_t count;
};

/* False if it must be told again later. */
typedef bool incident_listener(void *context, const struct incident *incident, enum incident_event event);

/*
 * Tells of each incident that begins, has doubled, or ends. Returns whether waiting jobs should be looked at: an
 * incident has ended, or has lost half of its nodes in service, as a last few may take days.
 */
bool incident_log_update(struct incident_log *log, const struct cluster_view *view, incident_listener *tell,
			 void *context);
