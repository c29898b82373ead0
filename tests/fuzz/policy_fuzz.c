/* A policy is refused with its line, or it loads and can judge a node. */
#include <ctype.h>

#include "tests/fuzz/node.h"
#include "tests/fuzz/support.h"

enum { MOST_GROUPS_TRIED = 2 };

static void check_settings(const struct settings *settings)
{
	const struct checks *checks = &settings->checks;

	REQUIRE(settings->mode <= MODE_ENFORCE && checks->max_message_bytes > 0);
	REQUIRE(checks->deadline.quick_ms > 0 && checks->deadline.ucx_ms > 0 && checks->deadline.full_ms > 0);
	REQUIRE(0 < checks->tcp_ports.first && checks->tcp_ports.first <= checks->tcp_ports.last);
	for (size_t code = 0; code < CODE_COUNT; code++)
		REQUIRE(settings->severity[code] < SEVERITY_DRAIN ||
			!(code_table[code].traits & CODE_NEVER_DRAINS));
	for (size_t i = 0; i < settings->counters.count; i++)
		REQUIRE(text_is_identifier(settings->counters.items[i].name) &&
			settings->counters.items[i].period_ms > 0);
}

void fuzz(char *input, size_t size)
{
	struct error error;
	struct policy *policy = policy_parse("p", input, size, &error);

	if (!policy) {
		REQUIRE(text_starts(error.text, "p:") && isdigit((unsigned char)error.text[2]));
		return;
	}
	check_settings(&policy->settings);
	for (size_t i = 0; i < policy->groups.count && i < MOST_GROUPS_TRIED; i++) {
		check_settings(&policy->groups.items[i].settings);
		node_check(policy, &policy->groups.items[i]);
	}
	policy_free(policy);
}
