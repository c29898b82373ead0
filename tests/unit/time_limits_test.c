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
		{{10, 10, NOT_KNOWN, NOT_KNOWN, 60, 300}, HOOK_PROLOG, 13000, "13000 17000 58000"},
		{{10, 30, NOT_KNOWN, NOT_KNOWN, 60, 300}, HOOK_PROLOG, 33000, "13000 17000 78000"},
		{{120, 10, NOT_KNOWN, NOT_KNOWN, 60, 300}, HOOK_PROLOG, 33000, "33000 78000 78000"},
		{{120, 10, 30, 6, 60, 300}, HOOK_PROLOG, 33000, "23000 27000 27000"},
		{{10, 10, 30, 6, 60, 300}, HOOK_EPILOG, 4000, "3000 4000 4000"},
		{{10, 10, 30, 6, 60, 300}, HOOK_HEALTH, 13000, "13000 57000 57000"},
		{{10, 10, 30, 6, 15, 300}, HOOK_HEALTH, 13000, "9000 12000 12000"},
		{{600, 10, NOT_KNOWN, NOT_KNOWN, 60, 60}, HOOK_PROLOG, 33000, "33000 57000 78000"},
		{{600, 10, NOT_KNOWN, NOT_KNOWN, 60, 60}, HOOK_PROLOG, 120000, "53000 57000 165000"},
		{{600, 10, NOT_KNOWN, NOT_KNOWN, 60, 60}, HOOK_EPILOG, 120000, "120000 165000 165000"},
	};

	foreach (rows) {
		struct hook_limits limits = hook_limits_ms(&row->timeouts, row->hook, row->wanted_ms);

		expect_text(formatted("row %td", row - rows),
			    formatted("%ld %ld %ld", limits.probes_ms, limits.actions_ms, limits.whole_ms),
			    row->limits);
	}
}

static void the_nearest_limit_is_the_one_to_raise(NO_STATE)
{
	static const struct {
		struct slurm_timeouts timeouts;
		const char *name;
	} rows[] = {
		{{10, 10, 100, 100, 60, 60}, "BatchStartTimeout"},
		{{90, 10, 100, 100, 60, 60}, "AuthInfo=ttl"},
		{{90, 10, 50, 50, 60, 60}, "PrologEpilogTimeout"},
	};

	foreach (rows)
		assert_string_equal(prolog_limit_name(&row->timeouts, 120000), row->name);
}

static void a_limit_under_nine_seconds_cuts_the_margin(NO_STATE)
{
	struct slurm_timeouts timeouts = {10, 10, 9, 8, 60, 300};

	assert_true(hook_has_whole_margin(&timeouts, HOOK_PROLOG));
	assert_false(hook_has_whole_margin(&timeouts, HOOK_EPILOG));
	timeouts.epilog_s = NOT_KNOWN;
	assert_true(hook_has_whole_margin(&timeouts, HOOK_EPILOG));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_hook_ends_before_slurm_would_harm_the_job),
		TEST(a_limit_under_nine_seconds_cuts_the_margin),
		TEST(the_nearest_limit_is_the_one_to_raise),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
