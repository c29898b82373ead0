#include "admin/report/output.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "admin/cli/complain.h"
#include "util/file.h"
#include "util/memory.h"

void output_open(struct output *output, const char *path)
{
	*output = (struct output){.stream = stdout};
	if (!path || text_equal(path, "-"))
		return;
	output->path = path;
	output->stream = memory_check(open_memstream(&output->text, &output->size));
}

int output_close(struct output *output)
{
	struct stat status;
	struct error error;
	bool is_written;

	if (!output->path)
		return 0;
	fclose(output->stream);
	/* A rename would put a plain file in the place of /dev/null or /dev/stdout. */
	if (lstat(output->path, &status) == 0 && !S_ISREG(status.st_mode))
		is_written =
			error_set(&error, "%s: is not a regular file; use --output - and redirect", output->path);
	else
		is_written = file_replace(output->path, memory_check(output->text), output->size, 0644, &error);
	free(output->text);
	return is_written ? 0 : complain("%s", error.text);
}
