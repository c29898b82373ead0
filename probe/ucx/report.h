/* How a UCX trial tells its result, among UCX's own log lines, and how that text is read. */
#pragma once

#include "policy/facts.h"
#include "util/child.h"

/* In the trial. */
void ucx_report_start(void);
_Noreturn void ucx_report_end(enum probe_outcome outcome, const char *detail);

/* Quotes UCX's first error. PROBE_NOT_RUN where the trial gave no answer, and that is not UCX's doing. */
struct probe_result ucx_report_read(const struct child *child);
