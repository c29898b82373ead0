#include "policy/time_limits.h"
#include "tests/unit/support.h"

static void a_hook_ends_before_slurm_would_harm_the_job(NO_STATE)
{
	static const struct {
		struct slurm_timeouts timeouts;
		enum hook hook;
		int64_t wanted_ms;
		const char *limits;
	} rows[] = {
		{{10, 10, NOT_KNOWN, NOT_KNOWN, 60}, HOOK_PROLOG, 13000, "13000 17000 58000"},
		{{10, 30, NOT_KNOWN, NOT_KNOWN, 60}, HOOK_PROLOG, 33000, "13000 17000 78000"},
		{{120, 10, NOT_KNOWN, NOT_KNOWN, 60}, HOOK_PROLOG, 33000, "33000 78000 78000"},
		{{120, 10, 30, 6, 60}, HOOK_PROLOG, 33000, "23000 27000 27000"},
		{{10, 10, 30, 6, 60}, HOOK_EPILOG, 4000, "3000 4000 4000"},
		{{10, 10, 30, 6, 60}, HOOK_HEALTH, 13000, "13000 57000 57000"},
		{{10, 10, 30, 6, 15}, HOOK_HEALTH, 13000, "9000 12000 12000"},
	};

	foreach (rows) {
		struct hook_limits limits = hook_limits_ms(&row->timeouts, row->hook, row->wanted_ms);

		expect_text(formatted("row %td", row - rows),
			    formatted("%ld %ld %ld", limits.probes_ms, limits.actions_ms, limits.whole_ms),
			    row->limits);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_hook_ends_before_slurm_would_harm_the_job),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
