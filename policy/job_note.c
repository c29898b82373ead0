#include "policy/job_note.h"

#include <stdlib.h>
#include <string.h>

#include "util/memory.h"

#define NOTE_PREFIX "fabric-check: "
#define NOTE_START " [start "
#define NOTE_REQUEUES ", requeues "

static int small_number(const char *text, char **end)
{
	long number = strtol(text, end, 10);

	return number < 0 || number > UINT16_MAX ? 0 : (int)number;
}

static const char *find_last(const char *text, const char *part, const char *before)
{
	const char *last = NULL;

	for (; text && (text = strstr(text, part)) && (!before || text + strlen(part) <= before); text++)
		last = text;
	return last;
}

struct job_note job_note_parse(const char *comment)
{
	const char *counts = find_last(comment, NOTE_START, NULL), *ours = find_last(comment, NOTE_PREFIX, counts);
	struct job_note note = {.site_length = comment ? strlen(comment) : 0};
	char *end;

	if (!counts || !ours)
		return note;

	const char *text = ours + strlen(NOTE_PREFIX);
	int start = small_number(counts + strlen(NOTE_START), &end);

	if (!text_starts(end, NOTE_REQUEUES))
		return note;
	note.start = start;
	note.requeues = small_number(end + strlen(NOTE_REQUEUES), &end);
	TEXT_FORMAT(note.text, "%.*s", (int)(counts - text), text);
	/* What the site added after our note is its own, so then the next note goes after all of it. */
	if (text_equal(end, "]"))
		note.site_length = (size_t)(ours - comment);
	return note;
}

char *job_note_replace(const char *comment, const char *text, int start, int requeues)
{
	size_t kept = job_note_parse(comment).site_length, size = kept + strlen(text) + 128;
	char *replaced = memory_new(size, 1);

	text_format(replaced, size, "%.*s%s" NOTE_PREFIX "%s" NOTE_START "%d" NOTE_REQUEUES "%d]", (int)kept,
		    kept ? comment : "", kept && comment[kept - 1] != ' ' ? " " : "", text, start, requeues);
	return replaced;
}
