#include "admin/watch/notify.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <syslog.h>
#include <unistd.h>

#include "util/child.h"
#include "util/clock.h"
#include "util/memory.h"
#include "util/program.h"

enum { DEADLINE_S = 30, TRIES = 5, FIRST_PAUSE_MS = 1000, PAUSE_FACTOR = 5, ALL_TRIES_MS = 310000 };

static void deliver(void *context, int out)
{
	struct program_request *request = context;
	int64_t pause_ms = FIRST_PAUSE_MS;
	sigset_t none;

	/* Under --once, our parent is gone at once. Its handlers are not for us. */
	prctl(PR_SET_PDEATHSIG, 0);
	setsid();
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	for (int number = 1; number < NSIG; number++)
		signal(number, SIG_DFL);
	fcntl(out, F_SETFD, FD_CLOEXEC);
	closelog();
	openlog("fabric-check", 0, LOG_DAEMON);
	for (int try = 1;; try++, pause_ms *= PAUSE_FACTOR) {
		/* The program's path may lie on a file system that hangs. */
		alarm(2 * DEADLINE_S);
		request->deadline_ms = clock_now_ms() + DEADLINE_S * INT64_C(1000);

		struct program_result result = program_run(request);
		bool is_last = try == TRIES || result.end == PROGRAM_REFUSED;

		alarm(0);
		if (result.end == PROGRAM_EXITED && result.status == 0)
			return;
		syslog(LOG_ERR, "notify: %s failed%s: %s", request->words[0],
		       is_last ? ", and the message is lost" : ", and will be run again",
		       result.text[0] ? result.text : "its status was not 0");
		if (is_last)
			return;
		clock_sleep_ms(pause_ms);
	}
}

static struct child senders[NOTIFY_MOST_AT_ONCE];

/* Also collects those that have ended. */
static struct child *free_place(void)
{
	struct child *place = NULL;

	for (struct child *at = senders; at < senders + NOTIFY_MOST_AT_ONCE; at++) {
		if (at->pid > 0 && poll(&(struct pollfd){.fd = at->fd, .events = POLLIN}, 1, 0) > 0) {
			child_receive(at);
			child_free(at);
		}
		if (at->end != CHILD_RUNNING)
			at->pid = 0;
		if (at->pid == 0)
			place = at;
	}
	return place;
}

bool notify_send(const char *const *program, const char *json)
{
	struct child *place = program ? free_place() : NULL;
	char *line;

	if (!place)
		return !program;
	line = memory_check(asprintf(&line, "%s\n", json) < 0 ? NULL : line);
	child_start(place, deliver, &(struct program_request){.words = program, .input = line});
	free(line);
	return place->end == CHILD_RUNNING;
}

void notify_finish(void)
{
	int64_t deadline_ms = clock_now_ms() + ALL_TRIES_MS;

	for (struct child *at = senders; at < senders + NOTIFY_MOST_AT_ONCE; at++)
		if (at->pid > 0)
			child_await(at, 1, deadline_ms);
}
