/*
 * Finds every family's mark in one pass that looks at a few bytes in every few. Each mark is long enough to cover
 * one such sample wherever it lies, so the time does not grow with the number of families.
 */
#pragma once

#include "probe/logs/families.h"

/* What must be readable after the end of a text. */
enum { SIEVE_SLACK = 64 };

struct sieve;

struct sieve *sieve_new(void); /* for free() */

typedef void sieve_found(void *context, const struct log_family *family, const char *mark, size_t length);

/* Reports the marks that start from `start` and before `stop`, in order but for those a few bytes apart. */
void sieve_search(const struct sieve *sieve, const char *start, const char *stop, sieve_found *found,
		  void *context);
