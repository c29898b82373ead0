#include "policy/epilog_note.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#define PREFIX "fabric-check: "

static bool parse_note(char *text, struct epilog_note *note)
{
	char *finding = strstr(text, ": "), *time = strrchr(text, '@');

	if (!finding || !time || time < finding + 2 || !text_to_number(time + 1, 10, INT64_MAX / 2, &note->time))
		return false;
	*finding = *time = '\0';
	TEXT_COPY(note->node, text_clean(text_trim(text)));
	TEXT_COPY(note->finding, text_clean(text_trim(finding + 2)));
	return true;
}

size_t epilog_notes_parse(const char *comment, struct epilog_note notes[MOST_EPILOG_NOTES])
{
	const char *rest = text_after_prefix((char *)comment, PREFIX);
	char item[sizeof(*notes) + 32];
	size_t count = 0;

	while (rest && count < MOST_EPILOG_NOTES && text_next_item(&rest, ';', item, sizeof(item)))
		count += parse_note(item, &notes[count]);
	return count;
}

/* slurmdbd puts a comment into SQL as it comes, and a switch's name is anybody's text. */
static const char *plain(char *text)
{
	for (char *at = text; *at; at++)
		if (!isalnum((unsigned char)*at) && !strchr(" _-.,:/()", *at))
			*at = '?';
	return text;
}

bool epilog_note_add(const char *comment, const struct epilog_note *note, char longer[EPILOG_COMMENT_BYTES])
{
	struct epilog_note notes[MOST_EPILOG_NOTES];
	size_t count = epilog_notes_parse(comment, notes);

	if (count == MOST_EPILOG_NOTES || (comment[0] && !count))
		return false;
	for (size_t i = 0; i < count; i++)
		if (notes[i].time == note->time && strcasecmp(notes[i].node, note->node) == 0)
			return false;
	notes[count++] = *note;
	text_copy(longer, EPILOG_COMMENT_BYTES, PREFIX);
	for (size_t i = 0; i < count; i++)
		text_append(longer, EPILOG_COMMENT_BYTES, "%s%s: %s @%lld", i ? "; " : "", plain(notes[i].node),
			    plain(notes[i].finding), (long long)notes[i].time);
	return true;
}
