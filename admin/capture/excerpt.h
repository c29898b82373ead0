/* Cuts files that hold more than a check reads down to what it does, so that they are judged as before. */
#pragma once

#include <stdio.h>

#include "policy/dat_conf.h"

#define SWITCH_MARK "SW_MNG"

/* `text` is terminated. */
typedef void excerpt_writer(const char *text, size_t size, FILE *out);

struct excerpt {
	const char *file;
	size_t bytes_read; /* by a check */
	excerpt_writer *write;
};

/* By the file's name. NULL for one that is kept whole. */
const struct excerpt *excerpt_for(const char *file);

/* Writes each entry of a dat.conf that libdat would load, and of the other lines only whether they are malformed.
 */
typedef void dat_entry_writer(void *context, const struct dat_entry *entry, FILE *out);
void excerpt_dat_conf(const char *text, dat_entry_writer *write, void *context, FILE *out);
