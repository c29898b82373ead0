/* Real agents against a real hub on the loopback, with a key. Only root uses one. */
#include "peer/join.h"

#include <netinet/in.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "peer/hub.h"
#include "tests/unit/support.h"
#include "util/child.h"
#include "util/clock.h"

#define SECRET "0123456789abcdef0123456789abcdef"

enum { SHORT_MS = 100 };

static struct checks checks;
static struct member members[] = {{.name = "n1"}, {.name = "n2"}};
static struct session session;
static struct addresses loopback;
static struct error error;
static int listener;

static const char *key_with(const char *name, const char *secret)
{
	scratch_write(name, secret);
	chmod(scratch_path(name), 0600);
	return scratch_path(name);
}

/* The port is ours, and refuses calls until a test listens on it. */
static void open_session(void)
{
	struct sockaddr_in address = {0};

	if (geteuid() != 0)
		skip();
	loopback = address_resolve("127.0.0.1");
	listener = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
	assert_int_equal(bind(listener, (struct sockaddr *)loopback.items, sizeof(address)), 0);
	getsockname(listener, (struct sockaddr *)&address, &(socklen_t){sizeof(address)});
	checks = default_settings.checks;
	checks.tcp_ports.first = checks.tcp_ports.last = ntohs(address.sin_port);
	checks.deadline.full_ms = AMPLE_MS;
	checks.key_file = key_with("key", SECRET);
	session = (struct session){
		.name = "job 7 start 0", .members = members, .node_count = 2, .own = 1, .checks = &checks};
	TEXT_COPY(session.munge_socket, scratch_path("munge"));
}

static void serve_in_child(void *delay_ms, int out)
{
	struct hub hub;

	(void)out;
	clock_sleep_ms(*(int *)delay_ms);
	listen(CHILD_EXTRA_FD, 16);
	hub_open(&hub, &session, CHILD_EXTRA_FD, (struct hub_owner){0});
	while (hub_serve(&hub, clock_now_ms() + AMPLE_MS))
		continue;
}

static enum join_outcome join(int64_t call_ms, int64_t answer_ms)
{
	struct join_limits limits = {clock_now_ms() + call_ms, clock_now_ms() + answer_ms};
	struct channel channel;
	enum join_outcome outcome = join_coordinator(&session, &loopback, limits, &channel, &error);

	assert_int_equal(channel.fd >= 0, outcome == JOIN_JOINED);
	channel_close(&channel);
	return outcome;
}

static void only_this_job_with_this_key_joins_a_late_hub(NO_STATE)
{
	struct child hub;

	open_session();
	child_start_with(&hub, serve_in_child, &(int){30}, listener);
	expect_number("late", join(AMPLE_MS, AMPLE_MS), JOIN_JOINED);
	expect_number("again", join(AMPLE_MS, AMPLE_MS), JOIN_JOINED);
	TEXT_COPY(session.name, "job 7 start 1");
	expect_number("another start", join(0, AMPLE_MS), JOIN_NOT_ACCEPTED);
	TEXT_COPY(session.name, "job 7 start 0");
	checks.key_file = key_with("other", SECRET "x");
	expect_number("another key", join(0, AMPLE_MS), JOIN_NOT_ACCEPTED);
	checks.key_file = scratch_path("absent");
	expect_number("no key", join(AMPLE_MS, AMPLE_MS), JOIN_NO_CREDENTIAL);
	expect_part("no key", error.text, "absent: No such file");
	child_await(&hub, 1, 0);
	child_free(&hub);
	close(listener);
}

static void a_closed_port_differs_from_a_mute_listener_and_from_silence(NO_STATE)
{
	open_session();
	expect_number("closed", join(0, AMPLE_MS), JOIN_REFUSED);
	expect_part("closed", error.text, "Connection refused");
	assert_true(join_host_answers(&session, &loopback, clock_now_ms() + AMPLE_MS));

	/* The one call that fits the backlog is never accepted, and the kernel then drops the others. */
	listen(listener, 0);
	expect_number("mute", join(0, 10LL * SHORT_MS), JOIN_NOT_ACCEPTED);
	expect_number("dropped", join(SHORT_MS, AMPLE_MS), JOIN_SILENCE);
	assert_false(join_host_answers(&session, &loopback, clock_now_ms() + SHORT_MS));
	close(listener);
}

static void a_mute_listener_leaves_a_link_test_time_for_the_next_port(NO_STATE)
{
	struct sockaddr_storage next;
	struct child hub;
	int other = -1;

	/* Until the port after ours is free too. */
	for (bool has_both = false; !has_both;) {
		open_session();
		next = loopback.items[0];
		address_set_port(&next, ++checks.tcp_ports.last);
		other = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
		has_both = bind(other, (struct sockaddr *)&next, sizeof(next)) == 0;
		if (!has_both && close(other) == 0)
			close(listener);
	}

	bool is_ours_first = session_port(&session, 0) == checks.tcp_ports.first;

	/* A full check would wait for longer than this test does. */
	session.is_link_test = true;
	checks.deadline = (struct deadlines){.full_ms = 10LL * AMPLE_MS, .meet_ms = 2000};
	listen(is_ours_first ? listener : other, 16);
	child_start_with(&hub, serve_in_child, &(int){0}, is_ours_first ? other : listener);
	assert_int_equal(join(AMPLE_MS, AMPLE_MS), JOIN_JOINED);
	child_await(&hub, 1, 0);
	child_free(&hub);
	close(listener);
	close(other);
}

static void a_munged_that_is_absent_or_hangs_gives_no_credential(NO_STATE)
{
	struct sockaddr_un address = {.sun_family = AF_UNIX};

	open_session();
	checks.key_file = NULL;
	listen(listener, 16);
	expect_number("absent", join(AMPLE_MS, AMPLE_MS), JOIN_NO_CREDENTIAL);
	expect_part("absent", error.text, "munge: ");

	int munged = socket(AF_UNIX, SOCK_STREAM, 0);

	TEXT_COPY(address.sun_path, session.munge_socket);
	assert_int_equal(bind(munged, (struct sockaddr *)&address, sizeof(address)), 0);
	listen(munged, 16);
	expect_number("hangs", join(10LL * SHORT_MS, 10LL * SHORT_MS), JOIN_NO_CREDENTIAL);
	expect_text("hangs", error.text, "munged did not answer");
	close(munged);
	close(listener);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(only_this_job_with_this_key_joins_a_late_hub),
		TEST(a_closed_port_differs_from_a_mute_listener_and_from_silence),
		TEST(a_mute_listener_leaves_a_link_test_time_for_the_next_port),
		TEST(a_munged_that_is_absent_or_hangs_gives_no_credential),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
