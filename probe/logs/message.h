/* Reads one message of a family, which may go on in later lines. */
#pragma once

#include "probe/logs/families.h"

struct log_message {
	const struct log_family *family;
	struct log_evidence evidence;
	struct log_end speaker; /* as the first line's prefixes alone have it */
	unsigned sequels_seen;	/* a bit for each */
	bool is_whole;
};

/* `rest` is what follows the mark. */
enum log_meaning message_meaning(const struct log_family *family, const char *rest, enum log_meaning otherwise);

/* Reads its first line. The caller sets the file and the place in it. */
void message_start(struct log_message *message, const struct log_family *family, enum log_meaning meaning,
		   const char *lead, const char *rest);

/* Whether it has a sequel of this shape yet to come. That is the same for messages of one family and progress. */
bool message_awaits(const struct log_message *message, const char *line);

struct log_end message_speaker(const char *line);

/* Takes a line that it awaits, unless that is another process's. */
bool message_continue(struct log_message *message, const struct log_end *speaker, const char *line,
		      uint64_t number);
