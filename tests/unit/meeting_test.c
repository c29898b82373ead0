/* How long a link test waits, and the addresses that a node remembers for it. */
#include "policy/meeting.h"

#include "peer/address.h"
#include "record/link_test.h"
#include "tests/unit/support.h"
#include "util/clock.h"

enum { NOW_MS = 5000, HOUR_MS = 3600 * 1000 };

static struct meetings after_misses(int count)
{
	struct meetings meetings = {0};

	meetings_add_meeting(&meetings, true, 1);
	for (int i = 0; i < count; i++)
		meetings_add_miss(&meetings, "nobody came", NOW_MS);
	return meetings;
}

static void one_miss_is_enough_where_calls_are_dropped(NO_STATE)
{
	struct meetings fresh = {0}, once = after_misses(1);

	assert_true(meeting_is_worth_waiting_for(&fresh, false, NOW_MS));
	assert_false(meeting_is_worth_waiting_for(&once, false, NOW_MS));
	assert_false(meeting_is_worth_waiting_for(&once, false, NOW_MS + 2 * HOUR_MS));
	assert_true(meeting_is_worth_waiting_for(&once, true, NOW_MS));
}

static void peers_that_refuse_are_waited_for_three_times_and_then_once_an_hour(NO_STATE)
{
	struct meetings twice = after_misses(2), thrice = after_misses(3);

	assert_true(meeting_is_worth_waiting_for(&twice, true, NOW_MS));
	assert_false(meeting_is_worth_waiting_for(&thrice, true, NOW_MS + HOUR_MS - 1));
	assert_true(meeting_is_worth_waiting_for(&thrice, true, NOW_MS + HOUR_MS));
	meetings_add_miss(&thrice, "nobody came", NOW_MS + HOUR_MS);
	assert_false(meeting_is_worth_waiting_for(&thrice, true, NOW_MS + HOUR_MS));
}

static void a_meeting_clears_the_misses_and_keeps_an_earlier_pass(NO_STATE)
{
	struct meetings meetings = after_misses(3);

	assert_false(meetings_are_working(&(struct meetings){0}));
	assert_false(meetings_are_working(&meetings));
	meetings_add_meeting(&meetings, false, NOW_MS);
	assert_true(meetings_are_working(&meetings));
	assert_true(meeting_is_worth_waiting_for(&meetings, false, NOW_MS));
	assert_true(meetings.has_passed);
	assert_string_equal(meetings.trouble, "");
}

static void the_last_node_never_coordinates(NO_STATE)
{
	assert_int_equal(meeting_candidate_count(2), 1);
	assert_int_equal(meeting_candidate_count(4), 3);
	assert_int_equal(meeting_candidate_count(4096), 4);
}

static void an_address_is_recalled_and_the_controllers_is_not_doubted_at_once(NO_STATE)
{
	struct state folder = {STATE_WRITE, scratch_folder(), "cn2"};
	struct member members[] = {{.name = "cn1"}, {.name = "cn2"}};
	struct session session = {.members = members, .node_count = 2, .own = 1};
	struct addresses given = address_resolve("::1");
	struct node_address known = {.count = 1, .found_ms = clock_now_ms()};

	memcpy(known.items, given.items, sizeof(known.items[0]));
	node_address_store(&folder, "cn1", &known);
	assert_false(node_address_load(&folder, "cn2", &known));

	struct addresses recalled = address_recall(&session, &folder, 0, 0);

	assert_int_equal(recalled.count, 1);
	assert_memory_equal(recalled.items, given.items, sizeof(given.items[0]));
	address_doubt(&session, &folder, 0);
	assert_true(node_address_load(&folder, "cn1", &known) && known.is_doubted);

	known.is_doubted = false;
	known.is_from_controller = true;
	node_address_store(&folder, "cn1", &known);
	address_doubt(&session, &folder, 0);
	assert_true(node_address_load(&folder, "cn1", &known) && !known.is_doubted);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(one_miss_is_enough_where_calls_are_dropped),
		TEST(peers_that_refuse_are_waited_for_three_times_and_then_once_an_hour),
		TEST(a_meeting_clears_the_misses_and_keeps_an_earlier_pass),
		TEST(the_last_node_never_coordinates),
		TEST(an_address_is_recalled_and_the_controllers_is_not_doubted_at_once),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
