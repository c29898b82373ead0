/* The sentences and tables that the screen and the page share. */
#pragma once

#include "admin/report/report.h"
#include "admin/table.h"
#include "util/units.h"

struct sentence {
	char text[1024];
};

/* Those that have nothing to say are empty. */
struct sentence say_headline(const struct report *report);
struct sentence say_gaps(const struct report *report);
struct sentence say_filters(const struct report *report);
struct sentence say_records(const struct report *report);
struct sentence say_jobs(const struct report *report);
struct sentence say_age(const struct report *report, const struct report_cause *cause);
struct sentence say_pattern(const struct report_cause *cause);

enum section_name { SECTION_LOSSES, SECTION_OFFENDERS, SECTION_DRIFT, SECTION_OUTLIERS, SECTION_COUNT };

struct section {
	const char *id, *title, *if_empty;
	struct table table; /* the first row is its head */
	size_t rows;	    /* of which the table may hold only some */
};

struct section_limits {
	size_t rows, list_bytes;
};

struct section section_make(const struct report *report, enum section_name name, struct section_limits limits);
void section_free(struct section *section);
