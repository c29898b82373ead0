/* The parts of the page. It has no script and loads nothing. */
#pragma once

#include "admin/report/wording.h"

/* As printf, but the whole result is text: safe in an element and in a quoted attribute. */
void html_text(FILE *out, const char *format, ...) PRINTF_LIKE(2);

void html_write_style(FILE *out);
void html_write_map(const struct report *report, FILE *out);
void html_write_plots(const struct report *report, FILE *out);
