/* What watch's notifications reach, and that no program holds watch up. */
#include "admin/watch/notify.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/unit/support.h"
#include "util/file.h"

static bool send_to(const char *script, const char *json)
{
	return notify_send(
		(const char *[]){"/bin/sh", "-c", formatted("cd %s; %s", scratch_folder(), script), NULL}, json);
}

static const char *heard_once_all_have_ended(void)
{
	static char text[1024];

	while (wait(NULL) > 0)
		continue;
	memset(text, 0, sizeof(text));
	file_read_start(AT_FDCWD, scratch_path("heard"), text, sizeof(text) - 1);
	return text;
}

static void a_program_that_fails_is_run_again(NO_STATE)
{
	scratch_empty();
	assert_true(notify_send(NULL, "{}"));
	assert_true(send_to("cat >>heard; ! mkdir tried", "{\"id\":\"policy\"}"));
	expect_text("heard", heard_once_all_have_ended(), "{\"id\":\"policy\"}\n{\"id\":\"policy\"}\n");
}

static void programs_that_hang_hold_up_nobody_and_do_not_pile_up(NO_STATE)
{
	scratch_empty();

	int gate = open(scratch_path("gate"), O_RDWR | O_CREAT | O_CLOEXEC, 0600);

	flock(gate, LOCK_EX);
	for (int i = 0; i < NOTIFY_MOST_AT_ONCE; i++)
		assert_true(send_to("printf x >>heard; exec flock -s gate true", "{}"));
	assert_false(send_to("true", "{}"));
	close(gate);
	expect_number("heard", (int64_t)strlen(heard_once_all_have_ended()), NOTIFY_MOST_AT_ONCE);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_program_that_fails_is_run_again),
		TEST(programs_that_hang_hold_up_nobody_and_do_not_pile_up),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
