/* How long a link test waits, what a node remembers for it, and which rails meet. */
#include "policy/meeting.h"

#include "peer/address.h"
#include "record/link_test.h"
#include "tests/unit/support.h"
#include "util/clock.h"

enum { NOW_MS = 5000, HOUR_MS = 3600 * 1000 };

static struct meetings after_misses(int count)
{
	struct meetings meetings = {0};

	meetings_add_meeting(&meetings, 1);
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

static void a_meeting_clears_the_misses(NO_STATE)
{
	struct meetings meetings = after_misses(3);

	assert_false(meetings_are_working(&(struct meetings){0}));
	assert_false(meetings_are_working(&meetings));
	meetings_add_meeting(&meetings, NOW_MS);
	assert_true(meetings_are_working(&meetings));
	assert_true(meeting_is_worth_waiting_for(&meetings, false, NOW_MS));
	assert_string_equal(meetings.trouble, "");
}

static void a_pass_within_one_island_says_nothing_of_another(NO_STATE)
{
	struct meetings meetings = {0};
	int own = 0, other = 0;

	for (int i = 0; i < 2000; i++)
		meetings_add_pass(&meetings, formatted("a%04d", i));
	for (int i = 0; i < 2000; i++) {
		own += meetings_have_passed_with(&meetings, formatted("a%04d", i));
		other += meetings_have_passed_with(&meetings, formatted("b%04d", i));
	}
	assert_int_equal(own, 2000);
	assert_in_range(other, 0, 10);
	meetings_forget_passes(&meetings);
	assert_false(meetings_have_passed_with(&meetings, "a0001"));
}

static void like_rails_are_those_of_one_subnet_whatever_their_pci_order(NO_STATE)
{
	struct rail usual[] = {{.position = 0, .subnet = 10}, {.position = 1, .subnet = 11}};
	struct rail swapped[] = {{.position = 0, .subnet = 11}, {.position = 1, .subnet = 10}};
	struct rail flat[] = {{.position = 0, .subnet = 11}, {.position = 1, .subnet = 11}};
	struct member a = {.rails = usual, .rail_count = 2}, b = {.rails = swapped, .rail_count = 2};
	struct rail_test tests[MOST_RAILS];

	assert_int_equal(rail_tests_between(&a, &b, PAIR_TEST_VERBS, tests), 2);
	assert_memory_equal(tests[0].rail, ((uint8_t[]){0, 1}), 2);
	assert_memory_equal(tests[1].rail, ((uint8_t[]){1, 0}), 2);
	b.rails = flat;
	assert_int_equal(rail_tests_between(&a, &b, PAIR_TEST_VERBS, tests), 2);
	assert_memory_equal(tests[0].rail, ((uint8_t[]){0, 0}), 2);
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
		TEST(a_meeting_clears_the_misses),
		TEST(a_pass_within_one_island_says_nothing_of_another),
		TEST(like_rails_are_those_of_one_subnet_whatever_their_pci_order),
		TEST(the_last_node_never_coordinates),
		TEST(an_address_is_recalled_and_the_controllers_is_not_doubted_at_once),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
