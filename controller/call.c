#include "controller/call.h"

#include <errno.h>
#include <slurm/slurm_errno.h>
#include <stdlib.h>

#include "util/log.h"
#include "util/memory.h"

bool call_succeeded(int status, const char *format, ...)
{
	/* A call that is tried again and again during an outage makes one line. */
	static char last_error[256];
	int cause = status > 0 ? status : errno;
	char line[sizeof(last_error)];
	va_list values;

	va_start(values, format);

	char *call = memory_format(format, values);

	va_end(values);
	TEXT_FORMAT(line, "Slurm: %s: %s", call, status == SLURM_SUCCESS ? "done" : slurm_strerror(cause));
	free(call);
	/* That a job is long over is an answer. */
	if (status == SLURM_SUCCESS || cause == ESLURM_INVALID_JOB_ID || text_equal(line, last_error)) {
		log_verbose("%s", line);
	} else {
		log_error("%s", line);
		TEXT_COPY(last_error, line);
	}
	errno = cause;
	return status == SLURM_SUCCESS;
}
