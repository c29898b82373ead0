#include "admin/cli/complain.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "admin/cli/options.h"

int complain(const char *format, ...)
{
	va_list values;

	va_start(values, format);
	char *text = memory_format(format, values);
	va_end(values);

	fprintf(stderr, "fabric-check: %s\n", text_clean(text));
	free(text);
	return EXIT_USAGE;
}
