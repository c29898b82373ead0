#include "admin/report/exposition.h"

#define PREFIX "fabric_check_"

void gauge_declare(FILE *out, const char *name, const char *help)
{
	fprintf(out, "# HELP " PREFIX "%s %s\n# TYPE " PREFIX "%s gauge\n", name, help, name);
}

void gauge_sample(FILE *out, const char *name, const char *const *labels, double value)
{
	fprintf(out, PREFIX "%s", name);
	for (size_t i = 0; labels && labels[i]; i += 2) {
		fprintf(out, "%c%s=\"", i ? ',' : '{', labels[i]);
		for (const char *at = labels[i + 1]; *at; at++)
			fprintf(out, *at == '"' || *at == '\\' ? "\\%c" : "%c", *at);
		fputs(labels[i + 2] ? "\"" : "\"}", out);
	}
	fprintf(out, " %.15g\n", value);
}

void gauge_write(FILE *out, const char *name, const char *help, double value)
{
	gauge_declare(out, name, help);
	gauge_sample(out, name, NULL, value);
}
