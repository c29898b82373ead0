/* Turns a log's bytes into evidence. The result does not depend on how they are cut into pieces. */
#pragma once

#include "policy/logs/evidence.h"

/* `file` is kept, and not copied. */
void log_parser_begin(struct job_logs *logs, const char *file);

/* Where the next bytes go, and how many fit. */
char *log_parser_room(struct job_logs *logs, size_t *size);
void log_parser_take(struct job_logs *logs, size_t size);

void log_parser_end(struct job_logs *logs);
void log_parser_free(struct log_parser *parser);
