#include "prolog/record/result.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "util/contract.h"
#include "util/file.h"

bool result_write(const char *node, uint32_t job_id, const struct variables *variables, const char *warning,
		  struct error *error)
{
	char path[PATH_MAX], *content = NULL;
	size_t size = 0;
	FILE *lines = open_memstream(&content, &size);

	if (!lines)
		return error_set(error, "no memory for the result");
	fputs(RESULT_HEADER, lines);
	for (size_t i = 0; i < variables->count; i++)
		fprintf(lines, RESULT_SET "%s=%s\n", variables->items[i].name, variables->items[i].value);
	if (warning[0])
		fprintf(lines, RESULT_WARN "%s\n", warning);
	TEXT_FORMAT(path, RESULT_PATH_FORMAT, node, job_id);

	bool written = fclose(lines) == 0 ? file_replace(path, content, size, 0600, error)
					  : error_set(error, "no memory for the result");

	free(content);
	return written;
}

void result_remove(const char *node, uint32_t job_id)
{
	char path[PATH_MAX];

	TEXT_FORMAT(path, RESULT_PATH_FORMAT, node, job_id);
	unlink(path);
}
