/* A finished check, for people and for programs. */
#pragma once

#include "check/quick.h"

struct check_view {
	const char *node;
	const struct quick_check *check;
	struct texts not_run;
	struct error cable_trouble; /* why some switch is not known; may be empty */
	struct variables settings;  /* what the caller's job would get in `export`, and what is withheld from it */
};

void check_print_table(const struct check_view *view);
void check_print_json(const struct check_view *view);

/* "job", "health", "spare", "faulty", ... */
const char *port_role_name(const struct port_judgement *judged);
const char *outcome_name(enum probe_outcome outcome);
