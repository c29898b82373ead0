/*
 * A window slides over the file, and the sieve finds the marks in it. Lines are looked at one by one only while a
 * message waits for its sequels, so neither a line's length nor the number of lines matters.
 */
#include "probe/logs/parser.h"

#include <stdlib.h>
#include <string.h>

#include "probe/logs/collection.h"
#include "probe/logs/line.h"
#include "probe/logs/message.h"
#include "probe/logs/prefix.h"
#include "probe/logs/repeat.h"
#include "probe/logs/sieve.h"
#include "util/memory.h"
#include "util/text.h"

enum {
	WINDOW = 128 * 1024,
	LOOKAHEAD = LONGEST_REST + SIEVE_SLACK,
	MOST_WAITING = 256,
	/* A message waits for this many lines, and for as many again for each that is interleaved with it. */
	LINES_TO_WAIT = 100,
	/* For each family, in all files together. It bounds the time that messages without their sequels can cost.
	 */
	MOST_LINES_WAITED = 100000,
};

struct waiting {
	struct log_message message;
	uint64_t since; /* lines offered by then */
};

struct answer {
	uint64_t offered;
	unsigned sequels_seen;
	bool is_awaited;
};

struct family_state {
	struct answer answer;
	struct repeat last;
	uint32_t lines_waited;
};

struct log_parser {
	struct job_logs *logs;
	struct sieve *sieve;
	struct collection collection;

	const char *file;
	uint64_t line;	      /* the number of the line that holds `counted` */
	const char *counted;  /* every line that starts up to here has been counted and offered */
	const char *searched; /* every mark that starts before here has been read */
	char *end;
	uint64_t window_offset;
	char window[WINDOW + SIEVE_SLACK];

	uint64_t offered;
	size_t waiting_count;
	struct waiting waiting[MOST_WAITING]; /* the oldest first */
	const char *continued;		      /* the name of the family that last took a sequel */
	uint64_t continued_line;
	struct family_state families[];
};

static void keep(struct log_parser *parser, const struct log_message *message)
{
	if (message->evidence.meaning != MEANS_NOTHING && (message->is_whole || !message->family->is_told_last))
		collection_add(&parser->collection, parser->logs, &message->evidence);
}

static void stop_waiting(struct log_parser *parser, size_t place)
{
	keep(parser, &parser->waiting[place].message);
	memmove(parser->waiting + place, parser->waiting + place + 1,
		(--parser->waiting_count - place) * sizeof(struct waiting));
}

static void start_waiting(struct log_parser *parser, const struct log_message *message)
{
	if (parser->waiting_count == MOST_WAITING)
		stop_waiting(parser, 0);
	parser->waiting[parser->waiting_count++] = (struct waiting){*message, parser->offered};
}

/* Many ranks print the same message at once, and the answer is the same for all that are as far. */
static bool awaits(struct log_parser *parser, const struct log_message *message, const char *line)
{
	struct answer *last = &parser->families[message->family - log_families].answer;

	if (last->offered != parser->offered || last->sequels_seen != message->sequels_seen)
		*last = (struct answer){parser->offered, message->sequels_seen, message_awaits(message, line)};
	return last->is_awaited;
}

static bool has_oldest_waited_enough(struct log_parser *parser)
{
	const struct waiting *oldest = parser->waiting;

	return parser->offered - oldest->since > LINES_TO_WAIT * parser->waiting_count ||
	       ++parser->families[oldest->message.family - log_families].lines_waited > MOST_LINES_WAITED;
}

/* Gives the line to the oldest message that takes it. */
static void offer(struct log_parser *parser, const char *start)
{
	bool knows_speaker = false;
	struct log_end speaker;
	char line[LONGEST_REST + 1];

	line_copy_rest(line, start, parser->end);
	parser->offered++;
	for (size_t i = 0; i < parser->waiting_count; i++) {
		struct log_message *message = &parser->waiting[i].message;

		if (!awaits(parser, message, line))
			continue;
		if (!knows_speaker)
			speaker = message_speaker(line);
		knows_speaker = true;
		if (message_continue(message, &speaker, line, parser->line)) {
			parser->continued = message->family->name;
			parser->continued_line = parser->line;
			if (message->is_whole)
				stop_waiting(parser, i);
			break;
		}
	}
	while (parser->waiting_count && has_oldest_waited_enough(parser))
		stop_waiting(parser, 0);
}

static void advance(struct log_parser *parser, const char *to)
{
	while (parser->waiting_count && parser->counted < to) {
		char passed = *parser->counted++;

		parser->line += passed == '\n';
		if (passed == '\n' || passed == '\r')
			offer(parser, parser->counted);
	}
	if (parser->counted < to) {
		parser->line += line_count_feeds(parser->counted, to);
		parser->counted = to;
	}
}

/* Whether to read the message in full. If so, fills in the lead. */
static bool admit(struct log_parser *parser, struct repeat *last, const char *mark, char lead[LONGEST_LEAD + 1])
{
	struct collection *collection = &parser->collection;
	const char *host = repeat_find_host(last, parser->window, mark);

	if (!collection_has_room(collection, last->meaning) ||
	    (host && collection_has_enough(collection, last->meaning, host, last->host_length))) {
		parser->logs->left_out++;
		return false;
	}
	line_copy_lead(lead, parser->window, mark);
	if (prefix_is_for_debugging(lead))
		return false;
	host = prefix_find_host(lead, &last->host_length);
	last->distance = strlen(host);
	if (collection_has_enough(collection, last->meaning, host, last->host_length)) {
		parser->logs->left_out++;
		return false;
	}
	collection_admit(collection, last->meaning, host, last->host_length);
	return true;
}

static void read_message(void *context, const struct log_family *family, const char *mark, size_t length)
{
	struct log_parser *parser = context;
	struct repeat *last = &parser->families[family - log_families].last;
	char lead[LONGEST_LEAD + 1], rest[LONGEST_REST + 1];
	struct log_message message;

	if (!repeat_means_the_same(last, family, mark + length, parser->end)) {
		line_copy_rest(rest, mark + length, parser->end);
		repeat_remember(last, mark + length, parser->end, message_meaning(family, rest, family->meaning));
	}
	if (last->meaning == MEANS_NOTHING || !admit(parser, last, mark, lead))
		return;
	line_copy_rest(rest, mark + length, parser->end);
	advance(parser, mark);
	if (!family->sequels && parser->continued_line == parser->line &&
	    text_equal(parser->continued, family->name))
		return;
	message_start(&message, family, last->meaning, lead, rest);
	message.evidence.file = parser->file;
	message.evidence.line = parser->line;
	message.evidence.offset = parser->window_offset + (uint64_t)(mark - parser->window);
	if (message.is_whole)
		keep(parser, &message);
	else
		start_waiting(parser, &message);
}

static void search(struct log_parser *parser, const char *stop)
{
	sieve_search(parser->sieve, parser->searched, stop, read_message, parser);
	advance(parser, stop);
	parser->searched = stop;
}

void log_parser_begin(struct job_logs *logs, const char *file)
{
	if (!logs->parser) {
		logs->parser =
			memory_new(1, sizeof(*logs->parser) + log_family_count * sizeof(struct family_state));
		logs->parser->sieve = sieve_new();
	}

	struct log_parser *parser = logs->parser;

	parser->logs = logs;
	parser->file = file;
	parser->line = 1;
	parser->window_offset = 0;
	parser->continued_line = 0;
	parser->counted = parser->searched = parser->end = parser->window;
}

char *log_parser_room(struct job_logs *logs, size_t *size)
{
	*size = (size_t)(logs->parser->window + WINDOW - logs->parser->end);
	return logs->parser->end;
}

void log_parser_take(struct job_logs *logs, size_t size)
{
	enum { KEPT = LONGEST_LEAD + LOOKAHEAD };
	struct log_parser *parser = logs->parser;

	parser->end += size;
	if (parser->end < parser->window + WINDOW)
		return;
	search(parser, parser->end - LOOKAHEAD);
	memmove(parser->window, parser->end - KEPT, KEPT);
	parser->window_offset += WINDOW - KEPT;
	parser->counted = parser->searched = parser->window + LONGEST_LEAD;
	parser->end = parser->window + KEPT;
}

void log_parser_end(struct job_logs *logs)
{
	struct log_parser *parser = logs->parser;

	memset(parser->end, 0, SIEVE_SLACK);
	search(parser, parser->end);
	while (parser->waiting_count)
		stop_waiting(parser, 0);
	logs->lines += parser->line - (parser->end == parser->window || parser->end[-1] == '\n');
}

void log_parser_free(struct log_parser *parser)
{
	if (parser)
		free(parser->sieve);
	free(parser);
}
