/*
 * Every key of the schema is in the manual, and its default there behaves as leaving the key out.
 * Run from the repository's root.
 */
#include "policy/judge.h"
#include "tests/unit/support.h"
#include "util/file.h"

static const char *manual;
static size_t defaults_tried;

/* A policy with `entry` in the mapping at a path like "groups.ports.", among the keys that are required. */
static const char *policy_with(const char *path, const char *entry)
{
	const char *text = formatted("%s", entry), *end = path + strlen(path);

	if (text_equal(path, "exceptions."))
		text = formatted("<<: {codes: gid, until: 2030-01-01}, %s", text);
	while (end > path) {
		const char *start = --end;

		while (start > path && start[-1] != '.')
			start--;
		if (start == path && text_starts(path, "groups."))
			text = formatted("<<: {ports: {}}, %s", text);
		text = formatted("%.*s: {%s}", (int)(end - start), start, text);
		end = start;
	}
	return formatted("{<<: {version: 1, groups: {ports: {}}}, %s}", text);
}

/* The loader lists a mapping's keys when it meets one that is like none of them. NULL if there is no mapping. */
static const char *keys_at(const char *path)
{
	static const char lead[] = "unknown key 'zzzzzzzz'; expected one of ";
	const char *text = policy_with(path, "zzzzzzzz: 1");
	struct error error = {""};

	policy_free(policy_parse("p", text, strlen(text), &error));
	return strstr(error.text, lead) ? formatted("%s", strstr(error.text, lead) + strlen(lead)) : NULL;
}

/* The cells after the key's own, or NULL. */
static const char *row_under(const char *heading, const char *key)
{
	const char *start = strstr(manual, formatted("\n## %s\n", heading));

	assert_non_null(start);

	const char *lead = formatted("\n| `%s` | ", key), *row = strstr(start, lead);

	if (!row || row > strstr(start + 1, "\n## "))
		return NULL;
	row += strlen(lead);
	return formatted("%.*s", (int)strcspn(row, "\n"), row);
}

static const char *row_of(const char *key)
{
	if (text_starts(key, "groups.ports."))
		return row_under("Port rules", key + strlen("groups.ports."));
	if (!text_starts(key, "groups."))
		return row_under("Top level", key);
	key += strlen("groups.");
	return row_under("Groups", key) ? row_under("Groups", key) : row_under("Top level", key);
}

/* What the policy makes of sound and faulty ports, whatever their count of drops reads. */
static const char *behaviour_of(const char *text)
{
	static const char *const nodes[] = {"ok ok", "ok down", "slow+old-firmware+no-ipoib",
					    "roce+no-gid corrupts"};
	const struct policy *policy = policy_from(text);
	struct severities severities = policy_severities(policy, policy->groups.items, "cn1", 0);
	const char *behaviour = formatted("%016llx", (unsigned long long)policy->hash);

	foreach (nodes) {
		struct node_facts *facts = node_from(*row);

		for (enum reading_state state = READING_NOT_TAKEN; state <= READING_SATURATED; state++) {
			struct judgement judgement;

			facts->ports[0].counters[0] =
				(struct counter_facts){.reading = {state, 1, 255}, .trend = TREND_WITHIN_LIMIT};
			judge_node(policy->groups.items, &severities, facts, &judgement);
			behaviour = formatted("%s [%s]", behaviour, findings_text(&judgement.findings));
			judgement_free(&judgement);
		}
	}
	return behaviour;
}

static void expect_no_change(const char *path, const char *entry)
{
	expect_text(formatted("%s%s", path, entry), behaviour_of(policy_with(path, entry)),
		    behaviour_of(policy_with(path, "")));
}

/* A default that can be written stands in backquotes. A row may speak for the keys below its own. */
static void try_keys(const char *path, const char *row_above)
{
	char name[64];

	for (const char *names = keys_at(path); text_next_item(&names, ',', name, sizeof(name));) {
		const char *key = formatted("%s%s", path, text_trim(name)), *row = row_of(key);

		if (row && row[0] == '`') {
			expect_no_change(path, formatted("%s: %.*s", name, (int)strcspn(row + 1, "`"), row + 1));
			defaults_tried++;
		}
		if (keys_at(formatted("%s.", key)))
			try_keys(formatted("%s.", key),
				 text_list_holds("groups,groups.ports", ',', key) ? NULL : row);
		else if (!row)
			expect_part(formatted("the manual's row for %s", key), row_above, name);
	}
}

static void each_default_behaves_as_when_it_is_written_out(NO_STATE)
{
	struct error error;
	size_t size;
	char *text = memory_check(file_read_whole("docs/reference/policy.md", POLICY_MOST_BYTES, &size, &error));

	manual = formatted("%s", text);
	free(text);
	try_keys("", NULL);
	assert_true(defaults_tried >= 30);
}

/* A policy can't write `unknown`. */
static void each_severity_behaves_as_when_it_is_written_out(NO_STATE)
{
	for (size_t code = 0; code < CODE_COUNT; code++)
		if (code_table[code].severity != SEVERITY_UNKNOWN)
			expect_no_change("severity.", formatted("%s: %s", code_table[code].name,
								severity_name(code_table[code].severity)));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(each_default_behaves_as_when_it_is_written_out),
		TEST(each_severity_behaves_as_when_it_is_written_out),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
