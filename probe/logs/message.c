#include "probe/logs/message.h"

#include <string.h>

#include "probe/logs/prefix.h"
#include "probe/logs/shape.h"
#include "util/text.h"

enum { LONGEST_QUOTED_LEAD = 120 };

static struct log_evidence no_evidence(void)
{
	struct log_end nobody = {
		.port = NOT_KNOWN, .lid = NOT_KNOWN, .rank = NOT_KNOWN, .task = NOT_KNOWN, .pid = NOT_KNOWN};

	return (struct log_evidence){.count = 1, .time = NOT_KNOWN, .reporter = nobody, .peer = nobody};
}

enum log_meaning message_meaning(const struct log_family *family, const char *rest, enum log_meaning otherwise)
{
	for (const struct wording *wording = family->wordings; wording && wording->shape; wording++) {
		enum log_meaning meaning = wording->meaning;

		if (shape_find_meaning(wording->shape, rest, &meaning))
			return meaning;
	}
	return otherwise;
}

static void quote(struct log_evidence *evidence, const char *lead, const char *mark, const char *rest)
{
	size_t length = strlen(lead);
	bool is_cut = length > LONGEST_QUOTED_LEAD;
	char *excerpt = evidence->excerpt;

	if (!TEXT_FORMAT(evidence->excerpt, "%s%s%s%s", is_cut ? "..." : "",
			 is_cut ? lead + length - LONGEST_QUOTED_LEAD : lead, mark, rest))
		memset(excerpt + sizeof(evidence->excerpt) - sizeof("..."), '.', strlen("..."));

	const char *trimmed = text_trim(excerpt);

	memmove(excerpt, trimmed, strlen(trimmed) + 1);
}

static void read_details(struct log_message *message, const char *text, bool is_first_line)
{
	for (const char *const *shape = message->family->details; shape && *shape; shape++)
		if (is_first_line || **shape != '^')
			shape_find(*shape, text, &message->evidence);
}

/* The first sequel that is in the line and has not come yet, or -1. */
static int find_sequel(const struct log_message *message, const char *line)
{
	for (int i = 0; message->family->sequels[i]; i++)
		if (!(message->sequels_seen & 1U << i) && shape_find(message->family->sequels[i], line, NULL))
			return i;
	return -1;
}

static void take_sequel(struct log_message *message, int sequel, const char *line)
{
	shape_find(message->family->sequels[sequel], line, &message->evidence);
	message->sequels_seen |= 1U << sequel;
	message->is_whole = !message->family->sequels[sequel + 1];
}

void message_start(struct log_message *message, const struct log_family *family, enum log_meaning meaning,
		   const char *lead, const char *rest)
{
	struct log_evidence *evidence = &message->evidence;

	*message = (struct log_message){.family = family, .evidence = no_evidence(), .is_whole = !family->sequels};
	prefix_read_reporter(lead, evidence);
	message->speaker = evidence->reporter;
	prefix_read_time(lead, evidence);
	if (family->lead)
		shape_find(family->lead, lead, evidence);
	read_details(message, rest, true);
	quote(evidence, lead, family->mark, rest);
	evidence->meaning = meaning;
	evidence->family = family->name;
	evidence->library = family->library;

	/* Some versions put on one line what others put on two. */
	int sequel = message->is_whole ? -1 : find_sequel(message, rest);

	if (sequel >= 0)
		take_sequel(message, sequel, rest);
}

bool message_awaits(const struct log_message *message, const char *line)
{
	return find_sequel(message, line) >= 0;
}

struct log_end message_speaker(const char *line)
{
	struct log_evidence evidence = no_evidence();

	prefix_read_reporter(line, &evidence);
	return evidence.reporter;
}

static bool differ(int a, int b)
{
	return a != NOT_KNOWN && b != NOT_KNOWN && a != b;
}

static bool are_two_processes(const struct log_end *a, const struct log_end *b)
{
	return (a->host[0] && b->host[0] && !text_equal(a->host, b->host)) || differ(a->pid, b->pid) ||
	       differ(a->task, b->task) || differ(a->rank, b->rank);
}

bool message_continue(struct log_message *message, const struct log_end *speaker, const char *line, uint64_t number)
{
	struct log_evidence *evidence = &message->evidence;

	if (are_two_processes(&message->speaker, speaker))
		return false;

	int sequel = find_sequel(message, line);

	if (sequel < 0)
		return false;
	take_sequel(message, sequel, line);
	read_details(message, line, false);
	evidence->meaning = message_meaning(message->family, line, evidence->meaning);
	if (message->is_whole && message->family->is_told_last) {
		quote(evidence, "", "", line);
		evidence->line = number;
	}
	return true;
}
