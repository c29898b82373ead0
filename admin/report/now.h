/* The part of a report that `status` knows too. It is of the whole cluster, whatever the filters say. */
#pragma once

#include "admin/cli/json.h"
#include "admin/report/report.h"

typedef void line_writer(FILE *out, const char *line);

/* Each does nothing without a view. The lines tell only what the list of drains does not. */
void now_write_lines(const struct report *report, line_writer *write_line, FILE *out);
void now_write_metrics(const struct report *report, FILE *out);

/* NULL without a view. */
json_object *now_as_json(const struct report *report);
