#include "admin/report/gauge.h"

#define PREFIX "fabric_check_"

struct gauge gauge_declare(FILE *out, const char *name, const char *help)
{
	fprintf(out, "# HELP " PREFIX "%s %s\n# TYPE " PREFIX "%s gauge\n", name, help, name);
	return (struct gauge){out, name};
}

void gauge_sample(struct gauge gauge, double value, const char *const *labels)
{
	fprintf(gauge.out, PREFIX "%s", gauge.name);
	for (size_t i = 0; labels && labels[i]; i += 2) {
		fprintf(gauge.out, "%c%s=\"", i ? ',' : '{', labels[i]);
		for (const char *at = labels[i + 1]; *at; at++)
			fprintf(gauge.out, *at == '"' || *at == '\\' ? "\\%c" : "%c", *at);
		fputs(labels[i + 2] ? "\"" : "\"}", gauge.out);
	}
	fprintf(gauge.out, " %.15g\n", value);
}

void gauge_write(FILE *out, const char *name, const char *help, double value)
{
	gauge_sample(gauge_declare(out, name, help), value, NULL);
}
