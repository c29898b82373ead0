/* Reads a job's output with the caller's rights, in one pass and in bounded memory. */
#pragma once

#include "policy/logs/evidence.h"
#include "util/error.h"

/* A pipe may keep us waiting, so it is read only if the caller named it. */
enum log_origin { LOG_NAMED_BY_SLURM, LOG_NAMED_BY_CALLER };

/*
 * Adds a file's evidence to `logs`, which keep `path` itself and no copy. False for what is no plain log, such as a
 * folder, a device, or a compressed or UTF-16 file. The error then starts with the path, cleaned.
 */
bool job_logs_read(struct job_logs *logs, const char *path, enum log_origin origin, struct error *error);

void job_logs_free(struct job_logs *logs);
