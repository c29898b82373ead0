#include <sys/stat.h>

#include "record/probe_cache.h"
#include "tests/unit/support.h"

static const struct probe_cache cache = {"mlx5_0:1", "loopback", 7};

static const char *recalled(const struct state *state, struct probe_cache asked, size_t size)
{
	char result[8] = "";
	int64_t stored_ms;

	return probe_cache_load(state, &asked, result, size, &stored_ms) ? formatted("%s", result) : NULL;
}

static void recalls_only_the_very_same_question(NO_STATE)
{
	struct state state = {STATE_WRITE, scratch_folder(), "cn1"},
		     other_node = {STATE_WRITE, state.folder, "cn2"};

	probe_cache_store(&state, &cache, "pass", 4);
	expect_text("same", recalled(&state, cache, 4), "pass");
	expect_text("other key", recalled(&state, (struct probe_cache){cache.subject, cache.kind, 8}, 4), NULL);
	expect_text("other port", recalled(&state, (struct probe_cache){"mlx5_1:1", cache.kind, 7}, 4), NULL);
	expect_text("other node", recalled(&other_node, cache, 4), NULL);
	expect_text("smaller", recalled(&state, cache, 3), NULL);
	expect_text("larger", recalled(&state, cache, 5), NULL);
	scratch_write("cn1.mlx5_0:1.loopback", "twenty-eight bytes of litter");
	expect_text("damaged", recalled(&state, cache, 4), NULL);
}

static void a_check_by_hand_recalls_but_never_stores(NO_STATE)
{
	struct state prolog = {STATE_WRITE, scratch_folder(), "cn1"}, by_hand = {STATE_READ, prolog.folder, "cn1"};

	probe_cache_store(&prolog, &cache, "pass", 4);
	probe_cache_store(&by_hand, &cache, "fail", 4);
	expect_text("by hand", recalled(&by_hand, cache, 4), "pass");
	expect_text("prolog", recalled(&prolog, cache, 4), "pass");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(recalls_only_the_very_same_question),
		TEST(a_check_by_hand_recalls_but_never_stores),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
