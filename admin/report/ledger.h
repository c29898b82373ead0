/* A report's totals: for each node, each code and each step of time. What the filters leave out is not entered. */
#pragma once

#include "admin/report/report.h"

/* Fixes the period and its steps. `earliest` is the time of the first record. */
void ledger_open(struct report *report, int64_t earliest);

/* A time outside the period belongs to its first or its last step. */
struct report_step *ledger_step_at(struct report *report, int64_t time);

void ledger_add_fault(struct report *report, struct report_node *node, size_t code, int64_t time);
void ledger_add_drain(struct report *report, struct report_node *node, size_t code, int64_t time);
void ledger_add_outage(struct report *report, struct report_node *node, size_t code, int64_t from, int64_t to);
