#include "policy/node_groups.h"
#include "tests/unit/support.h"

static const char *expanded(const char *text)
{
	struct error error;
	struct hosts *hosts = hosts_parse(text, &error);
	char name[64], names[256] = "";

	if (!hosts)
		return NULL;
	while (hosts_shift(hosts, name, sizeof(name)))
		TEXT_JOIN(names, " ", name);
	hosts_free(hosts);
	return formatted("%s", names);
}

static void expands_as_slurm_does(NO_STATE)
{
	static const char *const rows[][2] = {
		{"", ""},
		{"cn[008-010,100]", "cn008 cn009 cn010 cn100"},
		{"a1, b2 c3", "a1 b2 c3"},
		{"a1\nb[2-3]\r\nc4\n", "a1 b2 b3 c4"},
		{"r[1-2]n[1-2]", "r1n1 r1n2 r2n1 r2n2"},
		{"gpu-a.site_1", "gpu-a.site_1"},
	};

	foreach (rows)
		expect_text((*row)[0], expanded((*row)[0]), (*row)[1]);
}

static void refuses_what_is_malformed_or_huge(NO_STATE)
{
	static const char *const rows[] = {"cn[1-4",
					   "cn1-4]",
					   "cn[]",
					   "cn[4-1]",
					   "cn[1-]",
					   "cn[a-c]",
					   "cn[[1-2]]",
					   "cn*",
					   "a;b",
					   "cn[1-99999999999999999999]",
					   "a[1-999]b[1-999]c[1-999]"};

	foreach (rows)
		expect_text(*row, expanded(*row), NULL);
}

static void finds_only_the_very_name(NO_STATE)
{
	static const struct {
		const char *list, *name;
		int place;
	} rows[] = {
		{"cn1[0-9]", "cn1", -1},	 {"cn1[0-9]", "cn10", 0},      {"cn1[0-9],cn1", "cn1", 10},
		{"cn[00-63]", "cna1", -1},	 {"cn[001-063]", "cn1a5", -1}, {"cn[00-63],cna[1-2]", "cna2", 65},
		{"nid0000[2-7]", "nid00003", 1}, {"io,cn[0-9]", "cn0", 1},     {"io,cn[0-9]", "io", 0},
	};
	struct error error;

	foreach (rows) {
		struct hosts *hosts = hosts_parse(row->list, &error);

		expect_text(formatted("%s in %s", row->name, row->list),
			    formatted("%d", hosts_find(hosts, row->name)), formatted("%d", row->place));
		hosts_free(hosts);
	}
}

/* Few nodes are searched for, and for many the lists are walked. */
static void many_nodes_get_the_groups_that_each_would(NO_STATE)
{
	static const char *const jobs[] = {"CN1,cn12,cn12", "cn[1-900],cna[1-3],CN[05-07],io,r[1-3]n[1-3]"};
	const struct policy *policy = policy_from(
		"{version: 1, groups: [{nodes: 'cn1[0-9],io'}, {nodes: 'cn[00-63]'}, {nodes: 'r[1-2]n[2-9]'},"
		"{nodes: 'cn[100-65000],cn[65001-70000]'}, {nodes: 'cn[1-5]'}]}");
	char name[LONGEST_NODE_NAME];
	struct error error;

	foreach (jobs) {
		struct hosts *nodes = hosts_parse(*row, &error);
		struct node_groups table = {0};

		node_groups_add_list(&table, nodes);
		node_groups_look_up(&table, policy);
		assert_ptr_equal(node_groups_get(&table, "cn1"), &policy->groups.items[4]);
		while (hosts_shift(nodes, name, sizeof(name)))
			assert_ptr_equal(node_groups_get(&table, name), policy_group_of(policy, name));
		node_groups_free(&table);
		hosts_free(nodes);
	}
}

static void folds_as_slurm_does(NO_STATE)
{
	static const struct {
		const char *names[5], *folded;
	} rows[] = {
		{{NULL}, ""},
		{{"cn008", "cn009", "cn010", "cn100", "io1"}, "cn[008-010,100],io1"},
		{{"cn9", "cn10", "login"}, "cn[9-10],login"},
		{{"cn01", "cn2"}, "cn[01,2]"},
		{{"n1", "n3000000000", "n3000000001"}, "n[1,3000000000-3000000001]"},
		{{"a[1-99999999]", "b%s"}, "a[1-99999999],b%s"},
	};

	foreach (rows) {
		size_t count = 0;

		while (count < COUNT_OF(row->names) && row->names[count])
			count++;

		char *folded = hosts_fold(row->names, count);

		expect_text(row->folded, folded, row->folded);
		free(folded);
	}
}

static void a_list_of_any_length_is_written_whole(NO_STATE)
{
	char wanted[2048] = "n[1";
	struct error error;

	for (int last = 3; last < 700; last += 2) {
		TEXT_APPEND(wanted, ",%d", last);

		struct hosts *hosts = hosts_parse(formatted("%s],login", wanted), &error);
		char *text = hosts_text(hosts);

		expect_text("the list", text, formatted("%s],login", wanted));
		free(text);
		hosts_free(hosts);
	}
}

static void a_node_is_in_the_first_group_that_holds_it(NO_STATE)
{
	static const char *const rows[][2] = {
		{"cn007", "first"}, {"CN007", "first"}, {"cn009", "second"}, {"io1", "second"},
		{"cn7", NULL},	    {"cn0070", NULL},	{"", NULL},
	};
	const struct policy *policy = policy_from("{version: 1, groups: [{name: first, nodes: 'cn[001-008]'}, "
						  "{name: second, nodes: ['cn[001-512]', IO1]}]}");

	foreach (rows) {
		const struct group *group = policy_group_of(policy, (*row)[0]);

		expect_text((*row)[0], group ? group->name : NULL, (*row)[1]);
	}
	assert_non_null(policy_group_of(policy_from("{version: 1, groups: [{}]}"), "any"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(expands_as_slurm_does),
		TEST(refuses_what_is_malformed_or_huge),
		TEST(folds_as_slurm_does),
		TEST(finds_only_the_very_name),
		TEST(many_nodes_get_the_groups_that_each_would),
		TEST(a_list_of_any_length_is_written_whole),
		TEST(a_node_is_in_the_first_group_that_holds_it),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
