/* Prometheus's text format. Every metric is a gauge, and its name gets the program's prefix. */
#pragma once

#include <stdio.h>

void gauge_declare(FILE *out, const char *name, const char *help);

/* `labels` holds names and values in turn, and ends with NULL. It may be NULL itself. */
void gauge_sample(FILE *out, const char *name, const char *const *labels, double value);

/* Both, for a metric without labels. */
void gauge_write(FILE *out, const char *name, const char *help, double value);
