#include "policy/shortcut.h"
#include "probe/trace.h"
#include "prolog/shortcut.h"
#include "record/probe_cache.h"
#include "record/shortcuts.h"
#include "tests/unit/live_node.h"
#include "tests/unit/support.h"
#include "util/clock.h"
#include "util/shortcut/fingerprint.h"
#include "util/shortcut/holes.h"

#define DEVICES "sys/class/infiniband/"
#define JOB(...)                                                                                                   \
	{                                                                                                          \
		.node_count = 1, .asked_level = LEVEL_QUICK, .wants_settings = true, __VA_ARGS__                   \
	}
#define SITE_CHECK(hook) "site_checks: [{name: disk, program: /bin/true, hooks: " hook "}]"

enum { NOW_MS = 1000000 };

static const struct job plain_job = JOB();

static struct shortcut_case passing_case(const char *group_keys)
{
	const struct group *group = group_from(group_keys);
	struct node_facts *facts = node_from("ok");

	facts->survey.outcome = PROBE_PASSED;
	return (struct shortcut_case){&plain_job,	  HOOK_PROLOG,		group, &group->settings, facts,
				      .began_ms = NOW_MS, .loopback_ms = NOW_MS};
}

static int64_t life_ms(struct shortcut_case seen)
{
	int64_t until_ms = shortcut_until_ms(&seen);

	return until_ms ? until_ms - NOW_MS : 0;
}

static void a_shortcut_lasts_no_longer_than_what_it_rests_on(NO_STATE)
{
	static const struct {
		const char *keys;
		int64_t loopback_age_ms, prolog_ms, epilog_ms;
	} rows[] = {
		{"mode: observe", 0, 60000, 60000},
		{"ports: [{use: both}]", 45000, 15000, 15000},
		{"ports: [{}]", 60000, 0, 0},
		{"checks: {reuse: 1h}", 45000, 60000, 60000},
		{"checks: {reuse: 0s}", 0, 0, 0},
		{"counters: {symbol_error: 10/m}", 0, 30000, 30000},
		{"mode: off", 0, 0, 0},
		{SITE_CHECK("prolog"), 0, 0, 60000},
		{SITE_CHECK("epilog"), 0, 60000, 0},
		{SITE_CHECK("health"), 0, 60000, 60000},
	};

	foreach (rows) {
		struct shortcut_case seen = passing_case(row->keys);

		seen.loopback_ms -= row->loopback_age_ms;
		expect_number(row->keys, life_ms(seen), row->prolog_ms);
		seen.hook = HOOK_EPILOG;
		expect_number(row->keys, life_ms(seen), row->epilog_ms);
	}
}

static void only_a_plain_job_on_a_sound_node_leaves_one(NO_STATE)
{
	const struct shortcut_case sound = passing_case("ports: [{}]");
	struct job jobs[] = {JOB(.is_heterogeneous = true),
			     JOB(.restarts = 1),
			     JOB(.list_is_partial = true),
			     JOB(),
			     JOB(),
			     JOB()};
	struct shortcut_case cases[] = {sound, sound, sound, passing_case("ports: [{}]")};

	jobs[3].node_count = 2;
	jobs[4].asked_level = LEVEL_FULL;
	jobs[5].wants_settings = false;
	for (size_t i = 0; i < COUNT_OF(jobs); i++) {
		struct shortcut_case seen = sound;

		seen.job = &jobs[i];
		expect_number(formatted("job %zu", i), life_ms(seen), 0);
	}
	cases[0].finding_count = 1;
	cases[1].has_known_fault = true;
	cases[2].group = NULL;
	cases[3].facts->ports[0].attempt.outcome = PROBE_TIMED_OUT;
	for (size_t i = 0; i < COUNT_OF(cases); i++)
		expect_number(formatted("case %zu", i), life_ms(cases[i]), 0);
	expect_number("sound", life_ms(sound), SHORTCUT_MOST_MS);
}

static int64_t until_after_check(void)
{
	struct quick_request request = live_node_request();
	struct shortcut_offer offer = {true, HOOK_PROLOG, &plain_job, .began_ms = clock_now_ms()};
	struct quick_check check;

	request.may_reuse = request.skips_ucx = true;
	quick_prepare(&check, scratch_path("policy.yaml"), request.node);
	quick_run(&check, &request);
	shortcut_weigh(&offer, &check, &request.state, &(struct record_request){0});
	quick_free(&check);
	return offer.until_ms;
}

static void a_reused_loopback_does_not_renew_it(NO_STATE)
{
	live_node_start();
	live_node_policy("");
	assert_true(until_after_check() > 0);

	struct state state = live_node_request().state;
	int64_t passed_ms = probe_cache_stored_ms(&state, "mlx5_0:1", "loopback");

	clock_sleep_ms(5);
	expect_number("the end", until_after_check(), passed_ms + 60000);
}

struct stored {
	char *bytes;
	size_t size;
	struct shortcut parsed;
};

static bool fingerprints_hold(const struct shortcut *shortcut)
{
	bool all_hold = true;

	for (uint32_t lane = 0; lane <= shortcut->last_lane; lane++)
		all_hold &= fingerprints_hold_in(shortcut, lane);
	return all_hold;
}

/* Of a check of three devices, each in a child of its own. */
static struct stored shortcut_of_check(void)
{
	live_node_start();

	struct quick_request request = live_node_request();
	struct stored stored = {0};
	FILE *stream = open_memstream(&stored.bytes, &stored.size);
	char stamp[PATH_MAX];

	for (int i = 0; i < 3; i++) {
		scratch_write(formatted(DEVICES "mlx5_%d/ports/1/state", i), "4: ACTIVE\n");
		scratch_write(formatted(DEVICES "mlx5_%d/ports/1/link_layer", i), "InfiniBand\n");
		scratch_write(formatted(DEVICES "mlx5_%d/ports/1/counters/link_downed", i), "0\n");
	}
	scratch_write("proc/uptime", "1000.00 1.00\n");
	live_node_policy("");
	request.sysroot = scratch_folder();
	shortcut_write_head(stream, 1, 2);
	trace_begin();
	live_node_check(request);
	assert_true(trace_write(stream, request.sysroot));
	trace_end();
	shortcut_write_item(stream, shortcuts_last_withdrawal(&request.state, stamp));
	journal_write_pattern(&(struct journal_pattern){"whole", "public"}, "cn1", stream);
	fclose(stream);
	assert_true(shortcut_parse(stored.bytes, stored.size, &stored.parsed));
	assert_true(fingerprints_hold(&stored.parsed));
	return stored;
}

static void expect_to_hold(const char *row, struct stored stored, bool holds)
{
	expect_number(row, fingerprints_hold(&stored.parsed), holds);
	free(stored.parsed.items);
	free(stored.bytes);
}

static void it_holds_until_anything_that_the_check_read_has_changed(NO_STATE)
{
	static const struct {
		const char *path, *content;
		bool holds;
	} rows[] = {
		{DEVICES "mlx5_0/ports/1/state", "4: ACTIVE\n", true},
		{"proc/uptime", "1001.00 1.00\n", true},
		{DEVICES "mlx5_0/ports/1/state", "2: INIT\n", false},
		{DEVICES "mlx5_1/ports/1/counters/link_downed", "1\n", false},
		{DEVICES "mlx5_2/ports/1/rate", "10 Gb/sec (4X SDR)\n", false},
		{DEVICES "mlx5_2/fw_ver", "1.0\n", false},
		{DEVICES "mlx5_3/ports/1/state", "4: ACTIVE\n", false},
		{"etc/ucx/ucx.conf", "UCX_TLS=tcp\n", false},
	};
	struct stored stored;

	foreach (rows) {
		stored = shortcut_of_check();
		scratch_write(row->path, row->content);
		expect_to_hold(row->path, stored, row->holds);
	}
	stored = shortcut_of_check();
	scratch_link(DEVICES "mlx5_1/device/driver", "../mlx4_core");
	expect_to_hold("another driver", stored, false);
	stored = shortcut_of_check();
	shortcuts_withdraw(&(struct state){STATE_WRITE, scratch_folder(), "cn1"});
	expect_to_hold("withdrawn", stored, false);
}

static void devices_are_read_side_by_side_and_a_cut_file_is_refused(NO_STATE)
{
	struct stored stored = shortcut_of_check();
	struct shortcut cut;

	for (const struct shortcut_item *at = stored.parsed.items; at < stored.parsed.items + stored.parsed.count;
	     at++) {
		const char *ports = strstr(at->path, "/ports/");

		expect_number(at->path, at->lane, ports ? ports[-1] - '0' + 1 : 0);
	}
	for (size_t size = 0; size < stored.size; size += size + 400 < stored.size ? 37 : 1) {
		expect_number(formatted("%zu bytes", size), shortcut_parse(stored.bytes, size, &cut), false);
		free(cut.items);
	}
	stored.bytes[strlen(SHORTCUT_MAGIC) - 2]++;
	expect_number("another format", shortcut_parse(stored.bytes, stored.size, &cut), false);
	expect_to_hold("whole", stored, true);
}

static void a_lost_read_leaves_no_shortcut(NO_STATE)
{
	FILE *nowhere = fopen("/dev/null", "w");

	trace_begin();
	trace_note(&(struct sysfs){0}, &(struct shortcut_item){SHORTCUT_LINK, .path = formatted("%0300d", 0)});
	expect_number("a long path", trace_write(nowhere, NULL), false);
	trace_end();
	expect_number("no trace", trace_write(nowhere, NULL), false);
	fclose(nowhere);
}

static void expect_filled(const char *text, struct hole_values values, const char *wanted)
{
	char *filled = holes_fill(text, &values);

	expect_text(values.partition ? values.partition : text, filled, wanted);
	free(filled);
}

static void a_filled_pattern_is_the_record_that_the_program_writes(NO_STATE)
{
	struct record record = {1800000000, 1799999990,	  "cn1", "a \"job\":7",
				"batch",    EVENT_EPILOG, 7,	 .level = "quick"};
	struct journal_pattern pattern = journal_pattern_of(&record);
	struct hole_values values = {UINT32_MAX, 11, 1800000100, 1800000050, "gpu-a100"};

	expect_filled(
		pattern.whole, values,
		"{\"format\":1,\"time\":1800000100,\"node\":\"cn1\",\"event\":\"epilog\",\"verdict\":\"pass\","
		"\"job\":4294967295,\"partition\":\"gpu-a100\",\"group\":\"a \\\"job\\\":7\",\"level\":\"quick\","
		"\"began\":1800000050}");
	expect_filled(
		pattern.public, values,
		"{\"format\":1,\"time\":1800000100,\"node\":\"cn1\",\"event\":\"epilog\",\"verdict\":\"pass\","
		"\"hidden_job\":11,\"group\":\"a \\\"job\\\":7\",\"level\":\"quick\",\"began\":1800000050}");

	const char *partitions[] = {"a\"b", "a\nb", "caf\xc3\xa9", "", NULL, formatted("%064d", 0)};

	foreach (partitions) {
		values.partition = *row;
		expect_filled(pattern.whole, values, "(none)");
	}
	expect_filled(HOLE "?", values, "(none)");
	expect_filled("a" HOLE, values, "(none)");
	free(pattern.whole);
	free(pattern.public);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_shortcut_lasts_no_longer_than_what_it_rests_on),
		TEST(only_a_plain_job_on_a_sound_node_leaves_one),
		TEST(a_reused_loopback_does_not_renew_it),
		TEST(it_holds_until_anything_that_the_check_read_has_changed),
		TEST(devices_are_read_side_by_side_and_a_cut_file_is_refused),
		TEST(a_lost_read_leaves_no_shortcut),
		TEST(a_filled_pattern_is_the_record_that_the_program_writes),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
