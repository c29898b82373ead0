#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>
#include <syslog.h>
#include <unistd.h>

#include "tests/unit/support.h"
#include "util/child.h"
#include "util/clock.h"
#include "util/contract.h"
#include "util/file.h"
#include "util/log.h"

enum { THREADS = 4, LINES_EACH = 500 };

static char in_syslog[1 << 17], on_stderr[1 << 17];

void syslog(int pri, const char *fmt, ...)
{
	va_list values;

	va_start(values, fmt);
	TEXT_APPEND(in_syslog, "<%d>%s\n", pri, va_arg(values, const char *));
	va_end(values);
}

/* Runs a child until its first byte of output or its end, and abandons it then. */
static void run(child_work *work, const char *context, bool is_verbose)
{
	int kept = dup(STDERR_FILENO), fd = memfd_create("stderr", 0);
	struct child child;

	in_syslog[0] = '\0';
	memset(on_stderr, 0, sizeof(on_stderr));
	log_set_verbose(is_verbose);
	dup2(fd, STDERR_FILENO);
	child_start(&child, work, (void *)context);
	free(child_take(&child, 1, clock_now_ms() + AMPLE_MS));
	child_await(&child, 1, 0);
	child_free(&child);
	dup2(kept, STDERR_FILENO);
	assert_true(pread(fd, on_stderr, sizeof(on_stderr) - 1, 0) >= 0);
	close(fd);
	close(kept);
}

static void speak(void *library_text, int out)
{
	(void)out;
	fputs(library_text, stderr);
	errno = EBUSY;
	log_verbose("call %d", 1);
	log_error("failed: %s\n", errno == EBUSY ? "busy" : "errno is lost");
}

static void errors_are_relayed_always_and_the_rest_when_verbose(NO_STATE)
{
	run(speak, "libibverbs: open line", false);
	assert_string_equal(on_stderr, "fabric-check: failed: busy?\n");
	assert_string_equal(in_syslog, "<3>failed: busy?\n");
	run(speak, "libibverbs: open line", true);
	assert_string_equal(in_syslog, "<6>libibverbs: open line\n<6>call 1\n<3>failed: busy?\n");
	assert_string_equal(on_stderr, "fabric-check: libibverbs: open line\nfabric-check: call 1\n"
				       "fabric-check: failed: busy?\n");
}

static void a_fatal_message_is_relayed_with_its_cause(NO_STATE)
{
	run(speak, "fabric-check: error: bad key\nfabric-check: fatal: no configuration\n", false);
	assert_string_equal(in_syslog, "<3>error: bad key\n<3>fatal: no configuration\n<3>failed: busy?\n");
}

static void ask_and_hang(void *context, int out)
{
	child_ask(speak, context, AMPLE_MS, NULL, 0);
	file_write_all(out, "x", 1);
	for (;;)
		pause();
}

static void a_grandchilds_lines_outlast_an_abandoned_child(NO_STATE)
{
	run(ask_and_hang, "noise\n", false);
	assert_string_equal(in_syslog, "<3>failed: busy?\n");
}

static void *log_many(void *unused)
{
	for (int i = 0; i < LINES_EACH; i++)
		log_error("a whole line");
	return unused;
}

static void log_in_threads(void *context, int out)
{
	pthread_t threads[THREADS];

	(void)out;
	for (size_t i = 0; i < THREADS; i++)
		pthread_create(&threads[i], NULL, log_many, context);
	for (size_t i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
}

static void threads_lose_and_split_no_line(NO_STATE)
{
	static const char line[] = "fabric-check: a whole line\n";

	run(log_in_threads, NULL, false);
	assert_int_equal(strlen(on_stderr), strlen(line) * THREADS * LINES_EACH);
	for (const char *at = on_stderr; *at; at += strlen(line))
		assert_memory_equal(at, line, strlen(line));
}

static void log_too_much(void *context, int out)
{
	(void)context, (void)out;
	log_error("%10000s", "");
}

static void a_line_that_is_too_long_is_cut_and_still_ends(NO_STATE)
{
	run(log_too_much, NULL, false);
	assert_int_equal(strlen(on_stderr), LOG_LINE_BYTES - 1);
	assert_ptr_equal(strchr(on_stderr, '\n'), on_stderr + LOG_LINE_BYTES - 2);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(errors_are_relayed_always_and_the_rest_when_verbose),
		TEST(a_fatal_message_is_relayed_with_its_cause),
		TEST(a_grandchilds_lines_outlast_an_abandoned_child),
		TEST(threads_lose_and_split_no_line),
		TEST(a_line_that_is_too_long_is_cut_and_still_ends),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
