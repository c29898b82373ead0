/* The sentences that the screen and the page share. */
#pragma once

#include "admin/report/report.h"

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
