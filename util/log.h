/*
 * Whole lines, to standard error and to syslog. Both calls leave errno alone. In a child of util/child.h they write
 * to a file in memory, which the parent relays once the child has ended or is abandoned.
 */
#pragma once

#include "util/text.h"

void log_set_verbose(bool is_verbose);
void log_verbose(const char *format, ...) PRINTF_LIKE(1);
void log_error(const char *format, ...) PRINTF_LIKE(1);

/* For util/child.c. A file for a child's standard error, or -1. */
int log_open_for_child(void);
void log_set_relayed(bool is_relayed);

/* Closes the file. What libraries wrote to it is relayed when verbose, or when libslurm ended the child. */
void log_relay(int fd);
