#include "admin/cli/json.h"
#include "admin/pairs_view.h"
#include "peer/kinds.h"
#include "policy/pairs/summary.h"
#include "policy/pairs/switches.h"

enum { PAIRS_JSON_FORMAT = 1 };

static json_object *transfer_json(const struct pair_test *pair_test, struct transfer transfer)
{
	const struct rail *rail = transfer.from_rail;
	const struct direction *direction = transfer.direction;
	json_object *object = json_object_new_object();

	json_add_text(object, "from", transfer.from->name);
	json_add_text(object, "from_port", rail->label);
	json_add_text(object, "from_switch", rail_switch_title(rail));
	json_add_text(object, "to", transfer.to->name);
	json_add_text(object, "to_port", transfer.to_rail->label);
	json_add_text(object, "to_switch", rail_switch_title(transfer.to_rail));
	json_add_text(object, "through", kind_name(pair_test->kind));
	json_add_number(object, "mtu", pair_test->mtu_bytes == NOT_KNOWN ? rail->mtu_bytes : pair_test->mtu_bytes);
	json_add_flag(object, "retry", pair_test->is_retry);
	json_add_text(object, "result", direction_outcome_name(direction->outcome));
	json_add_number(object, "largest_bytes",
			pair_test->kind != PAIR_TEST_VERBS ? NOT_KNOWN : direction->good_bytes);
	json_add_number(object, "kbps", direction->kbps);
	json_add_number(object, "latency_ns", direction->latency_ns);
	json_add_text(object, "detail", direction->detail);
	return object;
}

void pairs_print_json(const struct pair_check *pair_check)
{
	struct summary summary = summary_of(pair_check);
	json_object *root = json_object_new_object(), *part;

	json_add_number(root, "format", PAIRS_JSON_FORMAT);
	json_add_text(root, "verdict", verdict_name(pairs_verdict(pair_check)));
	json_add_number(root, "pairs", (int)summary.pairs[PAIR_TEST_VERBS]);
	json_add_number(root, "median_kbps", summary.median_kbps);
	json_add_number(root, "slowest_kbps", summary.slowest_kbps);
	json_add_number(root, "lowered_mtu", pair_check->lowered_mtu_bytes);
	part = json_add_child(root, "findings", json_object_new_array());
	for (const struct node_finding *at = pair_check->node_findings;
	     at < pair_check->node_findings + pair_check->node_finding_count; at++) {
		json_object *finding = json_of_finding(&at->finding);

		json_add_text(finding, "node",
			      at->member == NO_MEMBER ? NULL : pair_check->members[at->member].name);
		json_object_array_add(part, finding);
	}
	part = json_add_child(root, "transfers", json_object_new_array());
	for (const struct pair_test *at = pair_check->pair_tests;
	     at < pair_check->pair_tests + pair_check->pair_test_count; at++)
		for (size_t i = 0; i < 2 * at->rail_test_count; i++)
			json_object_array_add(part, transfer_json(at, transfer_at(pair_check->members, at, i)));
	json_print(root);
}
