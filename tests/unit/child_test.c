#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/unit/support.h"
#include "util/child.h"
#include "util/clock.h"
#include "util/file.h"

static void say(void *text, int out)
{
	file_write_all(out, text, strlen(text));
}

static void say_and_hang(void *text, int out)
{
	say(text, out);
	for (;;)
		pause();
}

static void say_and_crash(void *text, int out)
{
	say(text, out);
	abort();
}

static void say_whether_open(void *fd, int out)
{
	say(fcntl(*(int *)fd, F_GETFD) < 0 ? "closed" : "open", out);
}

static struct child finished(child_work *work, const void *context)
{
	struct child child;

	child_start(&child, work, (void *)context);
	child_await(&child, 1, clock_now_ms() + AMPLE_MS);
	return child;
}

static void expect_end(struct child *child, enum child_end end, const char *output)
{
	assert_int_equal(child->end, end);
	assert_int_equal(child->length, strlen(output));
	assert_memory_equal(child->output, output, child->length);
	child_free(child);
}

static void output_of_any_size_arrives_whole(NO_STATE)
{
	static const size_t rows[] = {0, 1, 65535, 65536, 65537, 131072, 5000000};

	foreach (rows) {
		char *text = memory_new(*row + 1, 1);

		for (size_t i = 0; i < *row; i++)
			text[i] = (char)('a' + i % 23);

		struct child child = finished(say, text);

		expect_end(&child, CHILD_EXITED, text);
		free(text);
	}
}

static void the_start_of_the_output_can_be_taken_while_the_child_goes_on(NO_STATE)
{
	struct child child;

	child_start(&child, say_and_hang, "firstsecond");

	char *first = child_take(&child, 5, clock_now_ms() + AMPLE_MS);

	assert_memory_equal(first, "first", 5);
	free(first);
	assert_int_equal(child.end, CHILD_RUNNING);
	assert_null(child_take(&child, 7, clock_now_ms() + 50));
	expect_end(&child, CHILD_ABANDONED, "second");
}

static void a_crash_is_told_from_an_exit(NO_STATE)
{
	struct child child = finished(say_and_crash, "so far");

	assert_int_equal(child.cause, SIGABRT);
	expect_end(&child, CHILD_CRASHED, "so far");
}

static void one_that_hangs_is_killed_and_costs_no_other_its_answer(NO_STATE)
{
	struct child children[2];
	siginfo_t ignored;
	int status;

	child_start(&children[0], say_and_hang, "so far");
	child_start(&children[1], say, "all");

	/* Once both have got this far, the deadline can be now, however slow the machine. */
	assert_int_equal(poll(&(struct pollfd){.fd = children[0].fd, .events = POLLIN}, 1, AMPLE_MS), 1);
	assert_int_equal(waitid(P_PID, (id_t)children[1].pid, &ignored, WEXITED | WNOWAIT), 0);
	child_await(children, 2, clock_now_ms() + 200);
	expect_end(&children[0], CHILD_ABANDONED, "so far");
	expect_end(&children[1], CHILD_EXITED, "all");
	assert_int_equal(waitpid(children[0].pid, &status, 0), children[0].pid);
	assert_int_equal(WTERMSIG(status), SIGKILL);
}

static void keeps_none_of_our_descriptors(NO_STATE)
{
	int fd = fcntl(STDERR_FILENO, F_DUPFD, 100);
	struct child child = finished(say_whether_open, &fd);

	assert_int_equal(close(fd), 0);
	expect_end(&child, CHILD_EXITED, "closed");
}

/* As on a kernel before 5.9. */
static void start_one_without_close_range(void *context, int out)
{
	struct sock_filter rules[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_close_range, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENOSYS),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	int high = 2000;

	(void)context;
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){2048, 2048});
	prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
	if (dup2(out, high) < 0 ||
	    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){COUNT_OF(rules), rules}) < 0)
		return;

	struct child child = finished(say_whether_open, &high);

	file_write_all(out, child.output, child.length);
}

static void keeps_no_high_descriptor_on_an_old_kernel(NO_STATE)
{
	SKIP_UNDER_QEMU("has no seccomp");

	struct child child = finished(start_one_without_close_range, NULL);

	expect_end(&child, CHILD_EXITED, "closed");
}

static void asking_gives_the_last_whole_answer(NO_STATE)
{
	char answer[] = "---";

	assert_false(child_ask(say_and_crash, "on", AMPLE_MS, answer, 3));
	assert_false(child_ask(say_and_hang, "on", 50, answer, 3));
	assert_false(child_ask(say_and_hang, "", 50, NULL, 0));
	assert_true(child_ask(say, "", AMPLE_MS, NULL, 0));
	assert_string_equal(answer, "---");
	assert_true(child_ask(say_and_crash, "onetwoth", AMPLE_MS, answer, 3));
	assert_string_equal(answer, "two");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(output_of_any_size_arrives_whole),
		TEST(the_start_of_the_output_can_be_taken_while_the_child_goes_on),
		TEST(a_crash_is_told_from_an_exit),
		TEST(one_that_hangs_is_killed_and_costs_no_other_its_answer),
		TEST(keeps_none_of_our_descriptors),
		TEST(keeps_no_high_descriptor_on_an_old_kernel),
		TEST(asking_gives_the_last_whole_answer),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
