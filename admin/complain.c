#include "admin/complain.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "admin/options.h"

int complain(const char *format, ...)
{
	va_list values;
	char *text;

	va_start(values, format);
	if (vasprintf(&text, format, values) >= 0) {
		fprintf(stderr, "fabric-check: %s\n", text_clean(text));
		free(text);
	}
	va_end(values);
	return EXIT_USAGE;
}
