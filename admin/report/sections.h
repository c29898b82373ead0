/* The tables that the screen and the page share. */
#pragma once

#include "admin/cli/table.h"
#include "admin/report/report.h"

enum section_name {
	SECTION_LOSSES,
	SECTION_CONCERNS,
	SECTION_FAULTS,
	SECTION_FORECAST,
	SECTION_OFFENDERS,
	SECTION_DRIFT,
	SECTION_OUTLIERS,
	SECTION_MOVES,
	SECTION_STRAYS,
	SECTION_COUNT
};

struct section {
	struct section_limits {
		size_t rows, list_bytes;
	} limits;
	const char *id, *title, *if_empty;
	struct table table; /* the first row is its head */
	size_t rows;	    /* of which the table may hold only some */
};

/* The caller prints or frees its table. */
struct section section_make(const struct report *report, enum section_name name, struct section_limits limits);
