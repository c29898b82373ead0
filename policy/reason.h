/*
 * The reason that we give a node that we drain, in one line:
 *
 *     fabric: port-down mlx5_0:1 is Down/Polling, want Active (job 4711)
 *
 * It is known again by its whole shape, since an admin may well begin a reason with "fabric:". The code need not be
 * one of this build's: during an upgrade, or after a rollback, another release wrote it.
 */
#pragma once

#include "policy/finding.h"

enum { REASON_BYTES = 400 };

/* Job 0 is the health check. */
void reason_format(const struct finding *finding, uint32_t job_id, char *buffer, size_t size);

bool reason_is_ours(const char *reason);

/* CODE_COUNT unless the reason is ours, and this build knows its code. */
enum code reason_code(const char *reason);
