/*
 * A shape is text to find in a clean line, with holes. A space stands for any number of them, `*` for the least
 * text that lets the next piece match, `^` for the start and `$` for the end. There is no backtracking across a
 * `*`.
 *
 * A hole in lower case is the reporter's, and in upper case the peer's:
 *   %h host name or IP address    %g GID     %d device    %p port    %l LID    %r rank    %t task    %i pid
 * These give the meaning:
 *   %s status of a completion     %y word of mlx5's dump that ends in a syndrome          %k signal
 * And: %n any number, %x any hexadecimal one, %e Unix time, %b nothing, but marks the evidence as at the start.
 */
#pragma once

#include "policy/logs/evidence.h"

/* Fills the holes only if all of the shape is there. `evidence` may be NULL. */
bool shape_find(const char *shape, const char *text, struct log_evidence *evidence);

/* The same for the meaning alone, which is left as it is unless a hole gives one. */
bool shape_find_meaning(const char *shape, const char *text, enum log_meaning *meaning);

static inline bool is_digit(char c)
{
	return c >= '0' && c <= '9';
}

static inline bool is_letter(char c)
{
	return (c | ' ') >= 'a' && (c | ' ') <= 'z';
}

static inline bool is_name_character(char c)
{
	return is_letter(c) || is_digit(c) || c == '-' || c == '.' || c == '_';
}
