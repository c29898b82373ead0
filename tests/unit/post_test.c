#include "policy/post.h"
#include "tests/unit/support.h"

#define DOWN "fabric: port-down mlx5_0:1 is Down (job 7)"
#define FLAP "fabric: link-flap mlx5_0:1 went down (job 7)"
#define PEER "fabric: peer-transfer mlx5_0:1 lost bytes (job 7)"
#define OLD "fabric: firmware mlx5_0 is old (health check)"

enum { NOW = 10000 };

static const struct slurm_node node = {.boot_time = 500};

static const char *text_of(struct post post)
{
	char comment[POST_BYTES];

	post_format(&post, comment);
	return formatted("%s", comment);
}

static void only_its_whole_shape_makes_a_comment_ours(NO_STATE)
{
	static const char *const the_sites[] = {"rack 4",
						"{\"slinky\": 1}",
						DOWN,
						DOWN " {fail boot=500}",
						DOWN " {fail boot=500 since=9} ticket 7",
						DOWN " ticket 7 {fail boot=500 since=9}",
						DOWN " {bad boot=500 since=9}",
						DOWN " {fail boot=500 since=9 jobs=x}",
						DOWN " {}"};
	const char *whole = DOWN " {fail boot=500 since=9 over-budget=12 jobs=7,4294967295}";

	foreach (the_sites)
		expect_number(*row, post_parse(*row, &node).kind, POST_THE_SITES);
	expect_text("whole", text_of(post_parse(whole, &node)), whole);
	expect_number("a later release's",
		      post_parse("fabric: new-code x (job 1) {fail since=9 new=a}", &node).kind, POST_OURS);
	expect_number("this boot", post_parse(whole, &(struct slurm_node){.boot_time = 503}).is_outdated, false);
	expect_number("a later boot", post_parse(whole, &(struct slurm_node){.boot_time = 900}).is_outdated, true);
	expect_number("powered down", post_parse(whole, &(struct slurm_node){.is_powered_down = true}).is_outdated,
		      true);
}

static void a_check_changes_the_post_only_with_news(NO_STATE)
{
	enum sight { WHOLE, PART, TIMED_OUT, KNOWS_PEER_FAULT };
	static const struct {
		const char *old, *reason;
		enum sight sight;
		const char *next; /* NULL: as before */
	} rows[] = {
		{"", "", WHOLE, NULL},
		{"", DOWN, PART, DOWN " {fail boot=500 since=10000}"},
		{DOWN " {fail boot=500 since=9}", "fabric: port-down mlx5_0:1 is Disabled (job 8)", WHOLE, NULL},
		{DOWN " {fail boot=1 since=9}", DOWN, WHOLE, DOWN " {fail boot=500 since=10000}"},
		{DOWN " {fail boot=1 since=9}", "", TIMED_OUT, NULL},
		{DOWN " {fail boot=500 since=9}", "", WHOLE, ""},
		{DOWN " {fail boot=500 since=9}", "", PART, NULL},
		{DOWN " {fail boot=500 since=9}", "", TIMED_OUT, NULL},
		{DOWN " {fail boot=500 since=9}", FLAP, PART, NULL},
		{OLD " {drain boot=500 since=9 over-budget=9}", DOWN, WHOLE, DOWN " {fail boot=500 since=10000}"},
		{FLAP " {fail boot=500 since=9 asked=9990}", "", WHOLE, NULL},
		{FLAP " {fail boot=500 since=9 over-budget=9990}", "", WHOLE, ""},
		{PEER " {fail boot=500 since=9}", "", KNOWS_PEER_FAULT, NULL},
		{PEER " {fail boot=500 since=9}", "", WHOLE, ""},
	};

	foreach (rows) {
		struct finding timeout = {.code = CODE_PROBE_TIMEOUT, .severity = SEVERITY_UNKNOWN};
		struct findings findings = {&timeout, row->sight == TIMED_OUT};
		struct post_news news = {.severity = SEVERITY_FAIL,
					 .findings = row->sight == PART ? NULL : &findings,
					 .knows_peer_fault = row->sight == KNOWS_PEER_FAULT};
		struct post old = post_parse(row->old, &node);

		TEXT_COPY(news.reason, row->reason);
		expect_text(formatted("%s, then %s", row->old, row->reason),
			    text_of(post_after_check(&old, &news, node.boot_time, NOW)),
			    row->next ? row->next : row->old);
	}
}

static void a_node_asks_once_and_acts_alone_without_an_answer(NO_STATE)
{
	static const struct {
		const char *state;
		bool is_health_check;
		enum post_outcome outcome;
		int64_t state_time;
	} rows[] = {
		{"", false, POST_AWAITS_WATCH, NOW},
		{" asked=9990", true, POST_AWAITS_WATCH, 9990},
		{" asked=9950", true, POST_ACT_ALONE, 9950},
		{" asked=9950", false, POST_AWAITS_WATCH, 9950},
		{" asked=9800", false, POST_ACT_ALONE, 9800},
		{" over-budget=9000", true, POST_HAS_NO_ROOM, 9000},
		{" over-budget=1000", true, POST_AWAITS_WATCH, NOW},
		{" invited=9990", false, POST_AWAITS_WATCH, NOW},
		{" drained=9990", false, POST_AWAITS_WATCH, NOW},
	};

	foreach (rows) {
		struct post post = post_parse(formatted(DOWN " {fail boot=500 since=9%s}", row->state), &node);

		expect_number(row->state,
			      post_ask(&post, &(struct post_news){.reason = DOWN, .severity = SEVERITY_FAIL}, &node,
				       row->is_health_check, NOW),
			      row->outcome);
		expect_number(row->state, post.state_time, row->state_time);
		expect_number(row->state, post.since, 9);
	}
}

static void a_reason_carries_the_resumes_of_the_last_day(NO_STATE)
{
	char reason[REASON_BYTES] = DOWN, fault[REASON_BYTES];

	reason_add_resumes(reason, &(struct resumes){{86400, 60}}, 86400 + 120);
	expect_text("one", reason, "fabric: port-down mlx5_0:1 is Down; resumed 1970-01-02T00:00Z (job 7)");
	reason_describe(reason, fault, sizeof(fault));
	expect_text("the fault", fault, "port-down: mlx5_0:1 is Down");
	TEXT_COPY(reason, DOWN);
	reason_add_resumes(reason, &(struct resumes){{86400, 600}}, 86400);
	expect_number("the second", reason_resumes(formatted("%s : reboot issued", reason)).times[1], 600);
	reason_format(&(struct finding){.message = "x; resumed 1970-01-02T00:00Z"}, 7, false, reason,
		      sizeof(reason));
	expect_number("a device's text", reason_resumes(reason).times[0], 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(only_its_whole_shape_makes_a_comment_ours),
		TEST(a_check_changes_the_post_only_with_news),
		TEST(a_node_asks_once_and_acts_alone_without_an_answer),
		TEST(a_reason_carries_the_resumes_of_the_last_day),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
