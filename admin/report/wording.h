/* The sentences that the screen and the page share. */
#pragma once

#include "admin/report/report.h"

#define SAY_ADMINS_TEXT "will not return by itself, as an admin added to the reason"

struct sentence {
	char text[1024];
};

/* Those that have nothing to say are empty. */
struct sentence say_headline(const struct report *report);
struct sentence say_sources(const struct report *report);
struct sentence say_filters(const struct report *report);
struct sentence say_records(const struct report *report);
struct sentence say_jobs(const struct report *report);
struct sentence say_forecast(const struct report *report);
struct sentence say_gap(const struct report_gap *gap); /* its nodes follow */
struct sentence say_age(const struct report *report, const struct report_cause *cause);
struct sentence say_pattern(const struct report_cause *cause);
struct sentence say_switches(const struct report_cause *cause);
struct sentence say_ticket(const struct report_cause *cause); /* of the oldest drain */
