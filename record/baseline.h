/* The counters as a job found them, for its epilog. A job that never started has none. */
#pragma once

#include "policy/facts.h"
#include "policy/job.h"
#include "util/shortcut/file.h"

struct baseline {
	struct baseline_port {
		char label[80];
		bool was_working;
		struct counter_reading readings[MOST_COUNTERS];
	} * ports;
	size_t count;
	int64_t time; /* when it was stored, in seconds since the epoch; or 0 */
};

struct judgement;

/* The caller frees its ports. */
struct baseline baseline_of(const struct node_facts *facts, const struct judgement *judgement);

void baseline_store(const struct job *job, const struct baseline *baseline);
void baseline_write_pattern(const struct baseline *baseline, enum shortcut_kind kind, FILE *shortcut);

/* The caller frees baseline->ports. */
bool baseline_load(const struct job *job, struct baseline *baseline);

const struct baseline_port *baseline_find(const struct baseline *baseline, const char *label);
