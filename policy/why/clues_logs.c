/* A log's evidence in words, with its ends resolved. */
#include <string.h>
#include <sys/param.h>

#include "policy/why/clues.h"

/* The weightiest come first. Each is looked up among all ports of the job. */
enum { MOST_LINES = 600, END_BYTES = 512 };

static void describe_place(const struct place *place, char text[END_BYTES])
{
	text_append(text, END_BYTES, "%s%s%s", place->node, place->port[0] ? " " : "", place->port);
}

static void describe_number(const struct log_end *end, char text[END_BYTES])
{
	if (end->rank != NOT_KNOWN)
		text_append(text, END_BYTES, "rank %d", end->rank);
	else if (end->task != NOT_KNOWN)
		text_append(text, END_BYTES, "task %d", end->task);
}

static void describe_reporter(const struct log_end *end, const struct place *place, char text[END_BYTES])
{
	if (place->is_guess) {
		describe_number(end, text);
		text_append(text, END_BYTES, ", probably on %s,", place->node);
		return;
	}
	text_copy(text, END_BYTES, place->node ? place->node : end->host[0] ? end->host : end->address);
	if (!text[0])
		describe_number(end, text);
	if (!text[0])
		text_copy(text, END_BYTES, "the job");
}

/* Empty if the line names none. */
static void describe_peer(const struct log_end *end, const struct place *place, char text[END_BYTES])
{
	bool is_number = false;

	if (end->gid[0]) {
		text_format(text, END_BYTES, "GID %s", end->gid);
	} else if (end->lid != NOT_KNOWN) {
		text_format(text, END_BYTES, "LID %d", end->lid);
	} else if (end->host[0]) {
		text_copy(text, END_BYTES, place->node ? place->node : end->host);
		return;
	} else if (end->address[0]) {
		text_copy(text, END_BYTES, end->address);
	} else {
		describe_number(end, text);
		is_number = true;
	}
	if (!place->node || !text[0])
		return;
	text_append(text, END_BYTES, ", which %s",
		    place->is_guess ? "probably ran on "
		    : is_number	    ? "ran on "
				    : "is ");
	describe_place(place, text);
}

static void add_line(const struct resolver *resolver, const struct log_evidence *line, struct clues *clues)
{
	struct clue clue = {
		CLUE_LOG_LINE,	    SOURCE_LOG,	 log_meaning_name(line->meaning), .time = MAX(line->time, 0),
		.code = CODE_COUNT, .line = line};
	const char *folder_end = strrchr(line->file, '/');
	bool is_of_port = line->meaning == MEANS_PORT_DOWN || line->meaning == MEANS_ADAPTER_FAILED;
	char reporter[END_BYTES] = "", peer[END_BYTES] = "", repeats[40] = "";

	clue.place = resolve_reporter(resolver, line);
	clue.peer = resolve_peer(resolver, line, &clue.place);
	describe_reporter(&line->reporter, &clue.place, reporter);
	if (is_of_port && clue.place.port[0])
		TEXT_APPEND(reporter, " %s", clue.place.port);
	describe_peer(&line->peer, &clue.peer, peer);
	if (line->count > 1)
		TEXT_FORMAT(repeats, ", %llu times", (unsigned long long)line->count);
	clues_add(clues, clue, "%s %s%s%s (%s, %s:%llu%s)", reporter, log_meaning_words(line->meaning),
		  !peer[0]				  ? ""
		  : line->meaning == MEANS_RETRY_EXCEEDED ? " to "
							  : "; its peer was ",
		  peer, line->library, folder_end ? folder_end + 1 : line->file, (unsigned long long)line->line,
		  repeats);
}

size_t clues_from_logs(const struct resolver *resolver, struct clues *clues)
{
	const struct log_verdict *logs = resolver->of->logs;

	/* Slurm also cancels a step for an error, which is no news beside that error. */
	for (size_t i = 0; i < MIN(logs->count, MOST_LINES); i++)
		if (i < logs->deciding || logs->evidence[i]->meaning != MEANS_CANCELLED)
			add_line(resolver, logs->evidence[i], clues);
	return logs->count - MIN(logs->count, MOST_LINES);
}
