/* A node that can't read slurm.conf must not part from those that can. */
#include <slurm/slurm.h>
#include <unistd.h>

#include "controller/config.h"
#include "tests/unit/support.h"

static bool is_readable;

/* It leaves the configuration empty, and so without Alloc. */
void slurm_init(const char *conf)
{
	(void)conf;
	if (!is_readable)
		_exit(1);
}

static void no_answer_is_not_a_no(NO_STATE)
{
	struct state state = {STATE_WRITE, scratch_folder(), "n1"};
	struct slurm_setup setup = config_read(&state);

	assert_true(!setup.is_known && setup.prologs_see_whole_job);
	is_readable = true;
	setup = config_read(&state);
	assert_true(setup.is_known && !setup.prologs_see_whole_job);
	is_readable = false;
	setup = config_read(&state);
	assert_true(setup.is_known && !setup.prologs_see_whole_job);
}

int main(void)
{
	const struct CMUnitTest tests[] = {TEST(no_answer_is_not_a_no)};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
