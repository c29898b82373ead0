#include "admin/json.h"
#include "admin/pairs_view.h"
#include "policy/pairs/summary.h"

enum { PAIRS_JSON_FORMAT = 1 };

static json_object *leg_json(const struct campaign *campaign, const struct meeting *meeting,
			     const struct lane *lane, int sender)
{
	static const char *const outcomes[] = {
		[LEG_UNKNOWN] = "unknown", [LEG_PASSED] = "pass", [LEG_FAILED] = "fail"};
	const struct member *ends[] = {&campaign->members[meeting->pair.a], &campaign->members[meeting->pair.b]};
	const struct rail *rail = &ends[sender]->rails[lane->rail[sender]];
	const struct leg *leg = &lane->from[sender];
	json_object *object = json_object_new_object();

	json_add_text(object, "from", ends[sender]->name);
	json_add_text(object, "from_port", rail->label);
	json_add_text(object, "to", ends[!sender]->name);
	json_add_text(object, "to_port", ends[!sender]->rails[lane->rail[!sender]].label);
	json_add_text(object, "through", meeting->kind == MEETING_UCX ? "ucx" : "verbs");
	json_add_number(object, "mtu", meeting->mtu_bytes == NOT_KNOWN ? rail->mtu_bytes : meeting->mtu_bytes);
	json_add_flag(object, "retry", meeting->is_retry);
	json_add_text(object, "result", outcomes[leg->outcome]);
	json_add_number(object, "largest_bytes", meeting->kind == MEETING_UCX ? NOT_KNOWN : leg->good_bytes);
	json_add_number(object, "kbps", leg->kbps);
	json_add_number(object, "latency_ns", leg->latency_ns);
	json_add_text(object, "detail", leg->detail);
	return object;
}

void pairs_print_json(const struct campaign *campaign, int64_t largest_bytes)
{
	struct summary summary = summary_of(campaign, largest_bytes);
	json_object *root = json_object_new_object(), *part;

	json_add_number(root, "format", PAIRS_JSON_FORMAT);
	json_add_text(root, "verdict", verdict_name(pairs_verdict(campaign)));
	json_add_number(root, "pairs", (int)summary.pairs);
	json_add_number(root, "median_kbps", summary.median_kbps);
	json_add_number(root, "slowest_kbps", summary.slowest_kbps);
	json_add_number(root, "lowered_mtu", campaign->lowered_mtu_bytes);
	part = json_add_child(root, "findings", json_object_new_array());
	for (const struct charge *at = campaign->charges; at < campaign->charges + campaign->charge_count; at++) {
		json_object *finding = json_of_finding(&at->finding);

		json_add_text(finding, "node", at->member == NO_MEMBER ? NULL : campaign->members[at->member].name);
		json_object_array_add(part, finding);
	}
	part = json_add_child(root, "transfers", json_object_new_array());
	for (const struct meeting *at = campaign->meetings; at < campaign->meetings + campaign->meeting_count; at++)
		for (size_t i = 0; i < 2 * at->lane_count; i++)
			json_object_array_add(part, leg_json(campaign, at, &at->lanes[i / 2], (int)(i % 2)));
	json_print(root);
}
