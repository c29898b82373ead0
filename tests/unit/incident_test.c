/* Where cables end, from a node's findings through its post or its reason to the incidents. */
#include "policy/incident_log.h"
#include "tests/unit/support.h"

enum { NOW = 1000000, MINUTE = 60, MOST_NODES = 12 };

#define DEFAULT_NAME "Quantum Mellanox Technologies"
#define NASTY "x (job 1); resumed 1970-01-02T00:00Z; the policy changed} {fail,%41 $(id)"

/* By letter. '?' is a port that knows no switch. */
static const struct cable *cable_for(char letter)
{
	static const struct {
		char letter;
		struct cable cable;
	} ends[] = {
		{'a',
		 {"leaf07", "0xa", "12", "MT2012", .interface = "ib0", .pci = "0000:3b:00.0", .slot = "PCIe 4",
		  .hardware_address = "0x0c42a10300000001", .lid = 17}},
		{'A', {.switch_name = "leaf07"}},
		{'b', {.switch_name = "leaf08", .switch_id = "0xb"}},
		{'c', {.switch_id = "0xc"}},
		{'m', {.switch_name = "leaf 9", .switch_port = "swp1"}},
		{'q', {.switch_name = DEFAULT_NAME, .switch_id = "0x1"}},
		{'Q', {.switch_name = DEFAULT_NAME, .switch_id = "0x2"}},
		{'x', {.switch_name = NASTY, .switch_id = "health check", .switch_port = "(job 2) }"}},
		{'?', {.interface = "ib0"}},
	};

	foreach (ends)
		if (row->letter == letter)
			return &row->cable;
	return NULL;
}

/* The post after a whole check that finds the code on each rail whose letter is not '.'. */
static struct post checked(const struct post *old, enum code code, const char *rails, int64_t now)
{
	struct findings findings = {0};
	struct post_news news = {.severity = SEVERITY_FAIL, .findings = &findings};
	char comment[POST_BYTES];

	for (size_t i = 0; rails[i] && !strchr(" @!~", rails[i]); i++) {
		const char *port = formatted("mlx5_%zu:1", i);

		if (rails[i] != '.')
			findings_add(&findings, code, port, "", "", "%s is bad", port)->cable =
				*cable_for(rails[i]);
	}
	news.faults = findings.items;
	news.fault_count = findings.count;
	if (findings.count)
		reason_format(findings.items, 7, false, news.reason, sizeof(news.reason));

	struct post post = post_after_check(old, &news, 0, now);

	post_format(&post, comment);
	findings_free(&findings);

	struct post read = post_parse(comment, &(struct slurm_node){0});

	expect_number(comment, post_equal(&post, &read), true);
	return read;
}

/*
 * A word a node, from n0 on, with a letter a rail. "@30" is how many minutes ago it began; after "~" comes what the
 * node finds now; with "!" its Comment is the site's, so that only its drain tells.
 */
static struct cluster_view view_from(enum code code, const char *words)
{
	struct slurm_nodes nodes = {memory_new(MOST_NODES, sizeof(*nodes.items)), 0};
	struct post *posts = memory_new(MOST_NODES, sizeof(*posts));
	char word[32];

	for (; text_next_item(&words, ' ', word, sizeof(word)); nodes.count++) {
		struct slurm_node *node = &nodes.items[nodes.count];
		struct post *post = &posts[nodes.count];
		int64_t since = NOW - (strchr(word, '@') ? strtol(strchr(word, '@') + 1, NULL, 10) * MINUTE : 0);

		TEXT_FORMAT(node->name, "n%zu", nodes.count);
		*post = checked(post, code, word, since);
		if (strchr(word, '~'))
			*post = checked(post, code, strchr(word, '~') + 1, NOW);
		if (strchr(word, '!')) {
			node->is_drained = node->has_our_reason = true;
			node->reason_time = since;
			TEXT_COPY(node->reason, post->reason);
			*post = (struct post){.kind = POST_THE_SITES};
		}
	}

	struct fleet fleet = fleet_open(NULL, nodes);
	struct cluster_view view = view_of_fleet(&fleet, posts, NOW);

	view_find_incidents(&view);
	fleet_close(&fleet);
	free(posts);
	return view;
}

static void known_cables_decide_what_is_a_switch(NO_STATE)
{
	static const struct {
		const char *what, *cluster, *incidents;
	} rows[] = {
		{"one leaf", "a a a .", "switch:0xa n[0-2] 3"},
		{"two leaves at once", "a a a b b", "switch:0xa n[0-2] 3; switch:0xb n[3-4] 2"},
		{"one leaf, any rails", "a .a", "switch:0xa n[0-1] 2"},
		{"both rails on one leaf", "aa aa", "switch:0xa n[0-1] 4"},
		{"one node is no switch", "aa", "node:n0 n0 2"},
		{"one node on three leaves", "abc", "node:n0 n0 3"},
		{"both leaves of two rails", "ab ab", "switch:0xa n[0-1] 2; switch:0xb n[0-1] 2"},
		{"a leaf, after a node's other cable", ".b@900~ab a", "switch:0xa n[0-1] 2; node:n0 n0 1"},
		{"a leaf, after a node's first cable", "a@900~ab .b", "switch:0xb n[0-1] 2; node:n0 n0 1"},
		{"one default name", "q q Q Q", "switch:0x1 n[0-1] 2; switch:0x2 n[2-3] 2"},
		{"a cable on each", "q Q", "node:n0 n0 1; node:n1 n1 1"},
		{"three leaves, together", "a b c", "unknown:port-down n[0-2] 3"},
		{"two cables, days apart", "a@9000 a", "node:n0 n0 1; node:n1 n1 1"},
		{"three, days apart", "a@9000 a@5000 a", "switch:0xa n[0-2] 3"},
		{"an older cable", "a@9000 a a", "switch:0xa n[1-2] 2; node:n0 n0 1"},
		{"a node that learns late", "a@60 a@60 a", "switch:0xa n[0-2] 3"},
		{"no switch known", "?? ?? a a", "switch:0xa n[2-3] 2; switch:mlx5_0:1 n[0-1] 4"},
		{"the map's name", "m m!", "switch:leaf_9 n[0-1] 2"},
		{"the map beside the switch", "A a", "switch:0xa n[0-1] 2"},
		{"only reasons", "q! q! Q! Q c! c!",
		 "switch:0x1 n[0-1] 2; switch:0x2 n[2-3] 2; switch:0xc n[4-5] 2"},
		{"foreign text", "x x!", "switch:health_check n[0-1] 2"},
	};

	foreach (rows) {
		struct cluster_view view = view_from(CODE_PORT_DOWN, row->cluster);
		char seen[200] = "";

		for (const struct incident *at = view.incidents; at < view.incidents + view.incident_count; at++)
			TEXT_JOIN(seen, "; ",
				  formatted("%s %s %zu", at->id, at->members->nodes, at->members->port_count));
		expect_text(row->what, seen, row->incidents);
		view_free(&view);
	}
}

static void a_summary_names_the_switch_that_all_ports_share(NO_STATE)
{
	static const struct {
		enum code code;
		const char *cluster, *last;
	} rows[] = {
		{CODE_PORT_DOWN, "aa a", "switch:0xa: 3 ports down, all on leaf07"},
		{CODE_PORT_DOWN, "m! m m!", "switch:leaf_9: 3 ports down, all on leaf 9"},
		{CODE_PORT_DOWN, "c c", "switch:0xc: 2 ports down, all on 0xc"},
		{CODE_PORT_DOWN, "a", "node:n0: port-down: mlx5_0:1 is bad, on leaf07"},
		{CODE_PORT_DOWN, ".b@900~ab a", "node:n0: port-down: mlx5_1:1 is down, on leaf08"},
		{CODE_PORT_INIT, "a a b b ?",
		 "subnet-manager: links are up but not active, as when no subnet manager runs"},
		{CODE_PORT_INIT, "q Q",
		 "subnet-manager: links are up but not active, as when no subnet manager runs"},
		{CODE_PORT_INIT, "a a",
		 "subnet-manager: links are up but not active, all on leaf07, as when no subnet manager reaches "
		 "it"},
		{CODE_LINK_FLAP, "a a a",
		 "unknown:link-flap: the same fault began together, all on leaf07, first on n0: link-flap: "
		 "mlx5_0:1 "
		 "is bad"},
		{CODE_FIRMWARE, "a", "node:n0: firmware: mlx5_0:1 is bad"},
	};

	foreach (rows) {
		struct cluster_view view = view_from(row->code, row->cluster);
		const struct incident *last = &view.incidents[view.incident_count - 1];

		expect_text(row->cluster, formatted("%s: %s", last->id, last->summary), row->last);
		view_free(&view);
	}
}

static bool hear(void *heard, const struct incident *incident, enum incident_event event)
{
	text_append(heard, 200, "%s %s;", incident->id, incident_event_names[event]);
	return true;
}

static void a_switch_keeps_its_id_while_its_namesake_comes_and_goes(NO_STATE)
{
	static const struct {
		const char *cluster, *heard;
	} rounds[] = {
		{"q@5 q@5 . . .", "switch:0x1 begins;"},
		{"q@5 q@5 q@1 Q@1 Q@1", "switch:0x2 begins;"},
		{". q@5 q@1 Q@1 Q@1", ""},
		{". . q@1 Q@1 Q@1", "switch:0x1 ends;"},
		{". . . . .", "switch:0x2 ends;"},
	};
	struct incident_log log = {0};

	foreach (rounds) {
		struct cluster_view view = view_from(CODE_PORT_DOWN, row->cluster);
		char heard[200] = "";

		incident_log_update(&log, &view, hear, heard);
		expect_text(row->cluster, heard, row->heard);
		view_free(&view);
	}
	free(log.items);
}

static void a_post_holds_a_ticket_and_changes_only_with_its_ports(NO_STATE)
{
	struct post first = checked(&(struct post){0}, CODE_PORT_DOWN, "a", 5);
	char comment[POST_BYTES];

	post_format(&first, comment);
	expect_text("the post", comment,
		    "fabric: port-down mlx5_0:1 is bad; cable to leaf07 (0xa) port 12 (job 7) {fail boot=0 since=5 "
		    "port=mlx5_0:1,5,leaf07,0xa,12,ib0,0000:3b:00.0,PCIe%204,0x0c42a10300000001,17,MT2012}");
	first.state = POST_OVER_BUDGET;
	first.state_time = 6;

	struct post same = checked(&first, CODE_PORT_DOWN, "a", 9), more = checked(&first, CODE_PORT_DOWN, "ac", 9);

	assert_true(post_equal(&first, &same));
	expect_part("a second port", more.ports, ",17,MT2012 port=mlx5_1:1,9,,0xc");
	expect_number("the answer of watch", more.state, POST_OVER_BUDGET);

	struct finding one = {CODE_PORT_DOWN, SEVERITY_FAIL, "mlx5_0:1", .message = "mlx5_0:1 is bad"};
	struct post_news part = {.severity = SEVERITY_FAIL, .faults = &one, .fault_count = 1};

	TEXT_COPY(part.reason, first.reason);
	same = post_after_check(&more, &part, 0, 20);
	assert_true(post_equal(&more, &same));
	post_ask(&same, &part, &(struct slurm_node){0}, false, NOW);
	expect_text("after asking", same.ports, more.ports);
}

static void posts_and_reasons_without_cables_stay_readable(NO_STATE)
{
	struct view_node node = {0};
	struct posted_port ports[MOST_POSTED_PORTS];

	node.post = post_parse(
		"fabric: port-down mlx5_0:1 is Down/Polling, want Active (job 4711) {fail boot=0 since=5}",
		&(struct slurm_node){0});
	expect_number("a post's", (int64_t)view_node_ports(&node, ports), 1);
	expect_text("its label", ports->label, "mlx5_0:1");
	expect_text("the next check", checked(&node.post, CODE_PORT_DOWN, "c", 9).ports, "port=mlx5_0:1,5,,0xc");
	expect_part("its reason", checked(&node.post, CODE_PORT_DOWN, "c", 9).reason,
		    "; cable to a switch (0xc) (job 7)");
	node = (struct view_node){.slurm.reason = "fabric: ofed 5.4, want 5.8 (health check) ticket 7; cable to x"};
	expect_number("no port", (int64_t)view_node_ports(&node, ports), 0);
	expect_text("an admin's text", reason_cable(node.slurm.reason).switch_name, "");
	node.post = post_parse(
		"fabric: port-down a:1 x (job 1) {fail since=5 port=a:1,x,%0a%7%00%,,,,,,,-1,s,later port=}",
		&node.slurm);
	expect_number("odd ones", (int64_t)view_node_ports(&node, ports), 2);
	expect_text("their values",
		    formatted("%s %d %s", ports->cable.switch_name, ports->cable.lid, ports->cable.serial),
		    "?%7%00% 0 s");
}

static void a_switchs_text_can_pass_for_nothing_of_ours(NO_STATE)
{
	struct post post = checked(&(struct post){0}, CODE_PORT_DOWN, "x", 5);
	struct posted_port port;
	char reason[REASON_BYTES];

	assert_true(post_is_live(&post) && !post.cause.is_from_policy_change && !post.cause.has_admins_text);
	expect_number("resumes", reason_resumes(post.reason).times[0], 0);
	expect_text("its port", reason_cable(post.reason).switch_port, "_job_2___");
	assert_true(posted_port_find(post.ports, "mlx5_0:1", &port));
	expect_text("the post has it whole", port.cable.switch_name, NASTY);
	reason_format(&(struct finding){CODE_PORT_DOWN, .message = "a:1 x; cable to leaf07"}, 7, false, reason,
		      sizeof(reason));
	expect_text("a device's text", reason_cable(reason).switch_name, "");
}

#define FILL(text, character) memset(text, character, sizeof(text) - 1)

static void the_longest_texts_and_many_rails_fit(NO_STATE)
{
	struct finding finding = {CODE_PEER_BANDWIDTH, SEVERITY_FAIL, .port = ""};
	struct post_news news = {.severity = SEVERITY_FAIL, .faults = &finding, .fault_count = 1};
	struct cable *cable = &finding.cable;
	struct posted_port port;
	char comment[POST_BYTES];

	FILL(finding.port, 'p');
	FILL(cable->switch_name, ' ');
	FILL(cable->switch_id, ',');
	FILL(cable->switch_port, '%');
	FILL(cable->slot, '{');
	FILL(cable->serial, '}');
	TEXT_FORMAT(finding.message, "%400s; " POLICY_CHANGED, "x");
	reason_format(&finding, UINT32_MAX, false, news.reason, sizeof(news.reason));
	reason_add_resumes(news.reason, &(struct resumes){{NOW, NOW}}, NOW);

	struct post post = post_after_check(&(struct post){0}, &news, 2000000000, 2000000000);

	post.state = POST_OVER_BUDGET;
	post.state_time = 2000000000;
	for (uint32_t id = UINT32_MAX; post_add_job(&post, id);)
		id--;
	post_format(&post, comment);

	struct post read = post_parse(comment, &(struct slurm_node){0});

	assert_true(post_equal(&post, &read) && read.cause.is_from_policy_change);
	expect_number("resumes", reason_resumes(read.reason).times[1] > 0, true);
	expect_number("the reason's", (int64_t)strlen(reason_cable(read.reason).switch_port),
		      sizeof(cable->switch_port) - 1);
	assert_true(posted_port_find(read.ports, finding.port, &port));
	expect_text("the post's", port.cable.switch_name, cable->switch_name);

	post = checked(&(struct post){0}, CODE_PORT_DOWN, "aaaaaaaaaaaa", 2000000000);
	assert_true(posted_port_find(post.ports, "mlx5_0:1", &port));
	expect_text("the first", port.cable.serial, "MT2012");
	assert_true(posted_port_find(post.ports, "mlx5_11:1", &port));
	expect_text("the twelfth", formatted("%s %s", port.cable.switch_name, port.cable.serial), "leaf07 ");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(known_cables_decide_what_is_a_switch),
		TEST(a_summary_names_the_switch_that_all_ports_share),
		TEST(a_switch_keeps_its_id_while_its_namesake_comes_and_goes),
		TEST(a_post_holds_a_ticket_and_changes_only_with_its_ports),
		TEST(posts_and_reasons_without_cables_stay_readable),
		TEST(a_switchs_text_can_pass_for_nothing_of_ours),
		TEST(the_longest_texts_and_many_rails_fit),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
