/* What the fuzz targets share. They run in a scratch folder, which tests/fuzz/run has prepared. */
#pragma once

#include <stdlib.h>
#include <string.h>

#include "util/array.h"
#include "util/memory.h"
#include "util/text.h"

/* Each target's own. The input is copied, and terminated. */
void fuzz(char *input, size_t size);

/* A property that no input may break. */
#define REQUIRE(condition) ((condition) ? (void)0 : fuzz_fail(__FILE__, __LINE__, #condition))
_Noreturn void fuzz_fail(const char *file, int line, const char *condition);

/* Printable ASCII alone. */
bool is_one_line(const char *text);
bool is_lines(const char *text);

/* Ends the line at `*rest` and moves past it. Empty at the end. */
char *take_line(char **rest);

/* An input that is read as a series of choices. Once it is used up, each is 0. */
struct choices {
	const char *next;
	size_t left;
};

unsigned choose(struct choices *choices, unsigned count); /* below `count`, which is at most 65,536 */

/* Overwrites a few bytes of a sound message. */
void damage(struct choices *choices, void *message, size_t size);

/* The path of a file in memory, which holds these bytes until the next call. */
const char *file_with(const void *bytes, size_t size);

/* Diverts standard output. The text is the caller's to free. */
void output_divert(void);
char *output_take(void);
