/*
 * What the prolog leaves for a job on a node: the file that the plugin applies, and the job's folder.
 * The file is root's alone, and the folder open to the job's owner too.
 */
#pragma once

#include <stdio.h>

#include "policy/facts.h"
#include "policy/job.h"
#include "policy/variables.h"
#include "util/error.h"

/* In the job's folder: what a task gets, as NAME=VALUE lines, for `fabric-check env`. */
#define JOB_SETTINGS_FILE "settings"

struct result {
	const struct job *job;
	bool leads_a_later_group; /* the first of its group among the job's nodes, but not the first of all */
	const struct variables *variables, *expectations;
	const struct node_facts *facts;
	const char *warning;	     /* may be empty */
	int64_t memlock_least_bytes; /* 0: don't warn */
};

bool result_write(const struct result *result, struct error *error);

/* The same files for any job on one node, as a shortcut's items. False if they can't be put so. */
bool result_write_pattern(const struct result *result, FILE *shortcut);

/* Leaves an empty result, which the plugin takes for none. */
void result_reserve(const char *node, uint32_t job_id);
