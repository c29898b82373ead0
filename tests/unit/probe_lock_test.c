#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "record/probe_lock.h"
#include "tests/unit/support.h"
#include "util/child.h"
#include "util/clock.h"
#include "util/file.h"

struct taker {
	struct state state;
	struct probe_lock request;
	bool blocks_in_kernel, blocks_in_thread;
};

static struct taker taker_with(int64_t left_ms, int64_t stuck_after_ms)
{
	return (struct taker){.state = {STATE_WRITE, scratch_folder(), "cn1"},
			      .request = {"mlx5_0", clock_now_ms() + left_ms, stuck_after_ms, 0}};
}

static int announce_and_wait(void *out)
{
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	file_write_all(*(int *)out, "!", 1);
	return pause();
}

/* Waiting for a vfork child puts a process in state D, as a hung driver does. */
static void *block_in_kernel(void *out)
{
	static _Alignas(16) char stack[65536];

	clone(announce_and_wait, stack + sizeof(stack), CLONE_VFORK | SIGCHLD, out);
	return NULL;
}

static void hold(void *context, int out)
{
	pthread_t thread;
	struct taker *taker = context;
	struct probe_result refusal;

	if (!probe_lock_take(&taker->state, &taker->request, &refusal))
		return;
	if (taker->blocks_in_thread && pthread_create(&thread, NULL, block_in_kernel, &out) == 0)
		pthread_join(thread, NULL);
	else if (taker->blocks_in_kernel)
		block_in_kernel(&out);
	else
		announce_and_wait(&out);
}

static struct child holding(struct taker taker)
{
	struct child holder;

	child_start(&holder, hold, &taker);
	assert_int_equal(poll(&(struct pollfd){.fd = holder.fd, .events = POLLIN}, 1, AMPLE_MS), 1);
	return holder;
}

static void release(struct child *holder)
{
	child_await(holder, 1, 0);
	waitpid(holder->pid, NULL, 0);
	child_free(holder);
}

static void try_lock(void *context, int out)
{
	struct taker *taker = context;
	struct probe_result attempt = {.outcome = PROBE_PASSED};

	probe_lock_take(&taker->state, &taker->request, &attempt);
	file_write_all(out, &attempt.outcome, sizeof(attempt.outcome));
}

/* PROBE_PASSED if it got the turn, PROBE_NOT_RUN if it was still waiting. */
static enum probe_outcome answer_to(struct taker taker, int64_t allowed_ms)
{
	enum probe_outcome progress = PROBE_NOT_RUN;

	child_ask(try_lock, &taker, allowed_ms, &progress, sizeof(progress));
	return progress;
}

static void waits_for_a_live_holder_of_the_same_device_only(NO_STATE)
{
	struct taker same = taker_with(AMPLE_MS, 0), other_device = same, by_hand = same;
	struct child holder = holding(same);

	other_device.request.subject = "mlx5_1";
	by_hand.state.access = STATE_READ;
	expect_number("same device", answer_to(same, 100), PROBE_NOT_RUN);
	expect_number("other device", answer_to(other_device, AMPLE_MS), PROBE_PASSED);
	expect_number("by hand", answer_to(by_hand, AMPLE_MS), PROBE_PASSED);
	release(&holder);
	expect_number("afterwards", answer_to(same, AMPLE_MS), PROBE_PASSED);
}

static void an_abandoned_holder_that_is_not_in_a_driver_is_never_stuck(NO_STATE)
{
	struct child holder = holding(taker_with(-AMPLE_MS, 0));

	expect_number("asleep", answer_to(taker_with(AMPLE_MS, 0), AMPLE_MS), PROBE_TIMED_OUT);
	release(&holder);
}

static void expect_stuck_after_stuck_after(bool in_thread)
{
	struct taker abandoned = taker_with(-AMPLE_MS, 0), impatient = taker_with(AMPLE_MS, 0);

	abandoned.blocks_in_kernel = !in_thread;
	abandoned.blocks_in_thread = in_thread;

	struct child holder = holding(abandoned);

	/* Its child may announce itself just before the holder blocks. */
	while (answer_to(impatient, AMPLE_MS) == PROBE_TIMED_OUT && clock_now_ms() < impatient.request.deadline_ms)
		clock_sleep_ms(10);
	expect_number("past stuck_after", answer_to(impatient, AMPLE_MS), PROBE_STUCK);
	expect_number("before it", answer_to(taker_with(AMPLE_MS, 10 * AMPLE_MS), AMPLE_MS), PROBE_TIMED_OUT);
	impatient.state.access = STATE_READ;
	expect_number("by hand", answer_to(impatient, AMPLE_MS), PROBE_STUCK);
	release(&holder);
	expect_number("once it has gone", answer_to(taker_with(AMPLE_MS, 0), AMPLE_MS), PROBE_PASSED);
}

static void an_abandoned_holder_in_a_driver_is_stuck_after_stuck_after(NO_STATE)
{
	SKIP_UNDER_QEMU("does not block the parent of a vfork");
	expect_stuck_after_stuck_after(false);
}

static void so_is_one_whose_second_port_is_in_the_driver(NO_STATE)
{
	SKIP_UNDER_QEMU("does not block the parent of a vfork");
	expect_stuck_after_stuck_after(true);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(waits_for_a_live_holder_of_the_same_device_only),
		TEST(an_abandoned_holder_that_is_not_in_a_driver_is_never_stuck),
		TEST(an_abandoned_holder_in_a_driver_is_stuck_after_stuck_after),
		TEST(so_is_one_whose_second_port_is_in_the_driver),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
