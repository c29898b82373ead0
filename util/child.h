/*
 * Work that may block for ever, in a process that can be abandoned.
 *
 * A child keeps none of our descriptors, so one that is stuck in a driver holds up nobody who waits for our
 * output to end. It is killed at the deadline and never waited for after that. Its standard error is
 * relayed then, as util/log.h says.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

enum child_end { CHILD_RUNNING, CHILD_EXITED, CHILD_CRASHED, CHILD_ABANDONED, CHILD_NOT_STARTED };

struct child {
	enum child_end end;
	int cause; /* the signal of a crash, or the errno of a failed start */
	char *output;
	size_t length, capacity;
	pid_t pid;
	int fd;
	int log_fd; /* its standard error, while it runs; or -1 */
};

/* Runs in the child. What it writes to `out` becomes the child's output, also if it never ends. */
typedef void child_work(void *context, int out);

void child_start(struct child *child, child_work *work, void *context);
/* The child gets `fd` too, as CHILD_EXTRA_FD. */
enum { CHILD_EXTRA_FD = 4 };
void child_start_with(struct child *child, child_work *work, void *context, int fd);
/* That is a socket for whole messages, and this returns our end of it. -1 if there is none, and so no child. */
int child_start_with_line(struct child *child, child_work *work, void *context);

/*
 * In a child: forks a process that outlives us and our process group, which Slurm kills as a script ends. Returns
 * as fork does. That process has no `out`, logs to syslog, and gets SIGALRM after `seconds`. Call closelog before
 * opening any file, as syslog's descriptor is gone.
 */
pid_t child_detach(int out, unsigned seconds);

/* From now on this process waits for no child past that time, but for a moment. */
void child_wait_no_later_than(int64_t end_ms);

/* For a caller that polls child->fd itself. */
void child_receive(struct child *child);

void child_await(struct child *children, size_t count, int64_t deadline_ms);

/* The same, but a child whose output satisfies `has_answered` is left running. */
typedef bool child_test(const struct child *child);
void child_await_answers(struct child *children, size_t count, child_test *has_answered, int64_t deadline_ms);

/*
 * Waits only for the output's first `size` bytes, and moves them to memory that the caller frees. NULL if the child
 * ended or was abandoned without sending that many.
 */
void *child_take(struct child *child, size_t size, int64_t deadline_ms);
void child_free(struct child *child);

/*
 * Runs one child that sends an answer, perhaps again as it changes, and copies the last whole one. False if there
 * is none: `answer` is then untouched. With `size` 0, false unless the child ended by itself.
 */
bool child_ask(child_work *work, const void *context, int64_t allowed_ms, void *answer, size_t size);
