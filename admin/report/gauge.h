/* Prometheus's text format. Every metric is a gauge, and its name gets our prefix. */
#pragma once

#include <stdio.h>

struct gauge {
	FILE *out;
	const char *name;
};

struct gauge gauge_declare(FILE *out, const char *name, const char *help);

/* The labels follow the value, as names and values in turn. */
#define GAUGE_SAMPLE(gauge, value, ...) gauge_sample(gauge, (double)(value), (const char *[]){__VA_ARGS__, NULL})
void gauge_sample(struct gauge gauge, double value, const char *const *labels);

/* One without labels. */
void gauge_write(FILE *out, const char *name, const char *help, double value);
