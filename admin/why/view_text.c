/* The answer in a few lines. All of its texts are printable. */
#include <stdio.h>
#include <string.h>

#include "admin/report/period.h"
#include "admin/why/why.h"

/* Of each kind. The JSON has them all. */
enum { MOST_DECIDING = 4, MOST_OTHERS = 3 };

static const char *const causes[] = {[JOB_CAUSE_UNKNOWN] = "cause unknown",
				     [JOB_CAUSE_FABRIC] = "the fabric",
				     [JOB_CAUSE_SETUP] = "the setup",
				     [JOB_CAUSE_APPLICATION] = "the application"};

static void print_heading(const struct why *why, const struct answer *answer)
{
	char subject[300];

	if (why->label[0])
		TEXT_FORMAT(subject, "job %s", why->label);
	else
		TEXT_FORMAT(subject, "%.200s%s", why->options->logs[0],
			    why->options->log_count > 1 ? " and more" : "");
	printf("%s: %s", text_clean(subject), causes[answer->cause]);
	puts(answer->cause == JOB_CAUSE_UNKNOWN ? "" : answer->is_confirmed ? " (confirmed)" : " (suspected)");
}

/* Empty if no line has a time. The day is given only where they are not all of one. */
static const char *time_format(const struct clues *clues)
{
	int64_t first = 0;

	for (const struct clue *at = clues->items; at < clues->items + clues->count; at++) {
		if (first && at->time && !text_equal(time_as("%F", first).text, time_as("%F", at->time).text))
			return "%F %T  ";
		if (!first)
			first = at->time;
	}
	return first ? "%T  " : "";
}

static void print_evidence(const struct clues *clues, uint64_t left_out)
{
	const char *format = time_format(clues);
	int width = format[0] ? (int)strlen(time_as(format, 1).text) : 0;
	size_t shown[CLUE_START + 1] = {0};

	for (const struct clue *at = clues->items; at < clues->items + clues->count; at++) {
		if (shown[at->kind] >= (at->decides || at->kind == CLUE_START ? MOST_DECIDING : MOST_OTHERS)) {
			left_out++;
			continue;
		}
		shown[at->kind]++;
		printf("  %-*s%s\n", width, at->time ? time_as(format, at->time).text : "", at->text);
	}
	if (left_out)
		printf("  %-*sand %llu more; see --json\n", width, "", (unsigned long long)left_out);
}

void why_print_text(const struct why *why, const struct answer *answer)
{
	char lacking[CLUE_SOURCES * (sizeof(why->sources->lacking) + 2)] = "";

	print_heading(why, answer);
	print_evidence(&answer->clues, why->logs.left_out + answer->lines_left_out);
	puts(answer->advice);
	for (enum clue_source source = 0; source < CLUE_SOURCES; source++)
		if (why->sources[source].lacking[0])
			TEXT_JOIN(lacking, "; ", why->sources[source].lacking);
	if (lacking[0])
		printf("Lacking: %s.\n", lacking);
}
