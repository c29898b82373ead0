#include "policy/job_note.h"

#include <stdlib.h>
#include <string.h>

#include "policy/finding.h"

#define NOTE_PREFIX "fabric-check: "
#define NOTE_EXCLUDED " {excluded="
#define NOTE_SINCE " {since="
#define NOTE_FORCED " {requeue=0}"
#define NOTE_START " [start "
#define NOTE_REQUEUES ", requeues "

static int small_number(const char *text, char **end)
{
	long number = strtol(text, end, 10);

	return number < 0 || number > UINT16_MAX ? 0 : (int)number;
}

/* Cuts the text off at the last `part`, and returns what followed that. */
static char *cut_at_last(char *text, const char *part)
{
	char *last = NULL;

	for (; (text = strstr(text, part)); text++)
		last = text;
	if (last)
		*last = '\0';
	return last ? last + strlen(part) : NULL;
}

/* Copies "ACTION: WHY", with `parting` between the code and the message. */
static void append_text(char *buffer, size_t size, const char *text, const char *parting)
{
	const char *why = strstr(text, ": "), *code = why ? description_find_code(why + strlen(": ")) : NULL;
	const char *end = code ? code + strcspn(code, ": ") : NULL, *space = end ? end + (*end == ':') : NULL;

	if (space && *space == ' ')
		text_append(buffer, size, "%.*s%s%s", (int)(end - text), text, parting, space + 1);
	else
		text_append(buffer, size, "%s", text);
}

struct job_note job_note_parse(const char *comment)
{
	struct job_note note = {0}, the_sites = {.is_the_sites = comment && comment[0]};
	char copy[JOB_NOTE_BYTES], *rest;

	if (!comment || !text_starts(comment, NOTE_PREFIX) || !TEXT_COPY(copy, comment) ||
	    !(rest = cut_at_last(copy, NOTE_START)))
		return the_sites;
	note.start = small_number(rest, &rest);
	if (!text_starts(rest, NOTE_REQUEUES))
		return the_sites;
	note.requeues = small_number(rest + strlen(NOTE_REQUEUES), &rest);
	if (!text_equal(rest, "]"))
		return the_sites;
	note.was_forced = cut_at_last(copy, NOTE_FORCED);
	if ((rest = cut_at_last(copy, NOTE_SINCE)))
		note.since = strtoll(rest, NULL, 10);
	if ((rest = cut_at_last(copy, NOTE_EXCLUDED)))
		TEXT_FORMAT(note.excluded, "%.*s", (int)strcspn(rest, "}"), rest);
	if (strlen(copy) > strlen(NOTE_PREFIX))
		append_text(note.text, sizeof(note.text), copy + strlen(NOTE_PREFIX), ": ");
	text_clean(note.text);
	return note;
}

void job_note_format(const struct job_note *note, char buffer[JOB_NOTE_BYTES])
{
	text_copy(buffer, JOB_NOTE_BYTES, NOTE_PREFIX);
	append_text(buffer, JOB_NOTE_BYTES, note->text, " ");
	/* A device's text must not pass for one of ours. */
	for (char *brace = buffer; (brace = strchr(brace, '{'));)
		*brace = '(';
	if (note->excluded[0])
		text_append(buffer, JOB_NOTE_BYTES, NOTE_EXCLUDED "%s}", note->excluded);
	if (note->since)
		text_append(buffer, JOB_NOTE_BYTES, NOTE_SINCE "%lld}", (long long)note->since);
	text_append(buffer, JOB_NOTE_BYTES, "%s" NOTE_START "%d" NOTE_REQUEUES "%d]",
		    note->was_forced ? NOTE_FORCED : "", note->start, note->requeues);
}

void job_note_explain(const struct job_note *note, int restarts, char *buffer, size_t size)
{
	const char *why = strstr(note->text, ": ");
	bool was_held = text_starts(note->text, "held: ");

	buffer[0] = '\0';
	if (note->start != restarts || !(was_held || text_starts(note->text, "requeued: ")))
		return;
	if (was_held || note->requeues <= 1)
		text_format(buffer, size, "this job was %s before it began, for %s", was_held ? "held" : "requeued",
			    why + 2);
	else
		text_format(buffer, size, "this job was requeued %d times before it began, last for %s",
			    note->requeues, why + 2);
}
