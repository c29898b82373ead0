#include "admin/report/period.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>

#include "util/array.h"

enum { LONGEST_AGE = 1000000000 };
enum { SECONDS, MINUTES, HOURS, DAYS };

static const char units[] = "smhdw";
static const int unit_s[] = {1, MINUTE_S, HOUR_S, DAY_S, 7 * DAY_S};

static bool parse_age(const char *text, int64_t now, int64_t *time)
{
	char *end;
	long long count = strtoll(text, &end, 10);
	const char *unit = end[0] && !end[1] ? strchr(units, end[0]) : NULL;

	if (!isdigit((unsigned char)text[0]) || !unit || count > LONGEST_AGE)
		return false;
	*time = now - count * unit_s[unit - units];
	return true;
}

static bool parse_date(const char *text, bool takes_whole_day, int64_t *time)
{
	static const char *const formats[] = {"%Y-%m-%d", "%Y-%m-%dT%H:%M", "%Y-%m-%d %H:%M", "%Y-%m-%dT%H:%M:%S",
					      "%Y-%m-%d %H:%M:%S"};

	for (size_t i = 0; i < COUNT_OF(formats); i++) {
		struct tm parts = {.tm_isdst = -1};
		const char *end = strptime(text, formats[i], &parts);
		struct tm normal = parts;

		/* mktime would take February 30 for a day in March. */
		if (!end || *end || mktime(&normal) < 0 || normal.tm_mon != parts.tm_mon)
			continue;
		parts.tm_mday += i == 0 && takes_whole_day;
		*time = mktime(&parts);
		return true;
	}
	return false;
}

static bool parse_time(const char *text, bool is_end, int64_t now, int64_t *time, struct error *error)
{
	return !text || parse_age(text, now, time) || parse_date(text, is_end, time) ||
	       error_set(error, "--%s: '%.80s' is no time like 2026-03-01 or 2026-03-01T14:00, nor an age like 7d",
			 is_end ? "until" : "since", text);
}

bool period_from_options(const struct options *options, int64_t now, struct period *period, struct error *error)
{
	*period = (struct period){0, INT64_MAX};
	return parse_time(options->value[OPTION_SINCE], false, now, &period->since, error) &&
	       parse_time(options->value[OPTION_UNTIL], true, now, &period->until, error) &&
	       (period->since < period->until || error_set(error, "--since must be before --until"));
}

bool period_holds(const struct period *period, int64_t time)
{
	return time >= period->since && time < period->until;
}

void period_note_cut(const struct period *period, int64_t *latest, int64_t cut)
{
	if (cut >= period->since)
		*latest = MAX(*latest, cut);
}

struct time_text time_as(const char *format, int64_t time)
{
	struct time_text result = {"?"};
	struct tm parts;

	if (localtime_r(&(time_t){time}, &parts))
		strftime(result.text, sizeof(result.text), format, &parts);
	return result;
}

struct time_text time_of_day(int64_t time)
{
	return time_as("%Y-%m-%d %H:%M", time);
}

struct time_text time_span(int64_t seconds)
{
	int64_t left = MAX(seconds, 0);
	size_t unit = left >= DAY_S ? DAYS : left >= HOUR_S ? HOURS : left >= MINUTE_S ? MINUTES : SECONDS;
	struct time_text result;

	TEXT_FORMAT(result.text, "%lld%c", (long long)(left / unit_s[unit]), units[unit]);
	if (unit >= HOURS && left % unit_s[unit] >= unit_s[unit - 1])
		TEXT_APPEND(result.text, " %d%c", (int)(left % unit_s[unit] / unit_s[unit - 1]), units[unit - 1]);
	return result;
}
