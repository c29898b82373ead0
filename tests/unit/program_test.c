/* What is left of a site's program once we are done with it. */
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/unit/support.h"
#include "util/child.h"
#include "util/clock.h"
#include "util/program.h"

static void run_script(void *script, int out)
{
	fcntl(out, F_SETFD, FD_CLOEXEC);
	program_run(&(struct program_request){.words = (const char *[]){"/bin/sh", "-c", script, NULL},
					      .deadline_ms = clock_now_ms() + 10 * (int64_t)AMPLE_MS});
}

/* The script inherits the other end of the pipe that this returns, as a site's check does its lock. */
static int start_script(struct child *child, const char *script)
{
	int ends[2];

	assert_int_equal(pipe(ends), 0);
	child_start_with(child, run_script, (void *)script, ends[1]);
	close(ends[1]);
	return ends[0];
}

/* 1 for a byte, 0 if no process holds the other end, and -1 if one does and stays silent. */
static ssize_t read_byte(int fd)
{
	char byte;

	return poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, AMPLE_MS) > 0 ? read(fd, &byte, 1) : -1;
}

static void its_group_ends_if_we_are_killed_before_its_deadline(NO_STATE)
{
	struct child child;
	int from_script = start_script(&child, "sleep 90 & echo >&4; wait");

	assert_int_equal(read_byte(from_script), 1);
	child_await(&child, 1, clock_now_ms());
	assert_int_equal(child.end, CHILD_ABANDONED);
	assert_int_equal(read_byte(from_script), 0);
	close(from_script);
	child_free(&child);
}

static void a_daemon_outlives_a_program_that_ended_by_itself(NO_STATE)
{
	const char *gate = scratch_path("gate");
	struct child child;

	assert_int_equal(mkfifo(gate, 0600), 0);

	int opener = open(gate, O_RDWR);
	int from_script = start_script(&child, formatted("{ read -r _ <%s; echo >&4; } &", gate));

	child_await(&child, 1, clock_now_ms() + AMPLE_MS);
	assert_int_equal(child.end, CHILD_EXITED);
	assert_int_equal(write(opener, "\n", 1), 1);
	assert_int_equal(read_byte(from_script), 1);
	assert_int_equal(read_byte(from_script), 0);
	close(opener);
	close(from_script);
	child_free(&child);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(its_group_ends_if_we_are_killed_before_its_deadline),
		TEST(a_daemon_outlives_a_program_that_ended_by_itself),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
