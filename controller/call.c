#include "controller/call.h"

#include <errno.h>
#include <slurm/slurm_errno.h>
#include <stdlib.h>

#include "util/clock.h"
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

void *call_in_child(struct child *child, child_work *work, void *context, int allowed_ms, size_t size,
		    struct error *error)
{
	child_start(child, work, context);
	child_await(child, 1, clock_now_ms() + allowed_ms);
	if (child->end == CHILD_ABANDONED) {
		error_set(error, "Slurm did not answer within %d s", allowed_ms / 1000);
		return NULL;
	}

	void *answer = child_take(child, size, 0);

	/* slurm_init ends the process on any error. */
	if (!answer)
		error_set(error, "Slurm's configuration could not be read");
	return answer;
}
