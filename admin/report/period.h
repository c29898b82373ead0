/* Times, as the admin gives and reads them. All are seconds since the epoch, shown in the local zone. */
#pragma once

#include "admin/cli/options.h"

enum { MINUTE_S = 60, HOUR_S = 3600, DAY_S = 24 * HOUR_S };

struct period {
	int64_t since, until; /* 0 and INT64_MAX where open; `until` itself is outside */
};

bool period_from_options(const struct options *options, int64_t now, struct period *period, struct error *error);
bool period_holds(const struct period *period, int64_t time);

/* Records up to `cut` are gone. Raises `latest` to it, if that leaves a gap in the period. */
void period_note_cut(const struct period *period, int64_t *latest, int64_t cut);

/* Returned by value, to be used within one expression. */
struct time_text {
	char text[32];
};

struct time_text time_as(const char *format, int64_t time);
struct time_text time_of_day(int64_t time);  /* 2026-03-01 14:05 */
struct time_text time_span(int64_t seconds); /* 3d 4h */
