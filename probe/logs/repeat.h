/*
 * In a flood, a family's messages differ only in numbers. Comparing one with the last is several times faster than
 * reading it. These work on the raw bytes.
 */
#pragma once

#include "probe/logs/families.h"

enum { LONGEST_REPEAT = 400 };

/* Of one family. Starts zeroed. */
struct repeat {
	char rest[LONGEST_REPEAT]; /* what followed the mark, with the line's end */
	size_t length;		   /* 0 while there is none */
	enum log_meaning meaning;

	/* How far before the mark the host stood, or without one the line's start. */
	size_t distance;
	size_t host_length;
};

/* `end` is that of the bytes at hand. */
void repeat_remember(struct repeat *repeat, const char *rest, const char *end, enum log_meaning meaning);
bool repeat_means_the_same(const struct repeat *repeat, const struct log_family *family, const char *rest,
			   const char *end);

/* A name that is as long as the last host, in its place; or NULL. `start` is that of the bytes at hand. */
const char *repeat_find_host(const struct repeat *repeat, const char *start, const char *mark);
