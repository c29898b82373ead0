#include "policy/pairs/switches.h"

#include "policy/switch_name.h"

enum switch_relation switches_of(const struct rail *a, const struct rail *b)
{
	bool have_ids = a->switch_id[0] && b->switch_id[0];
	const char *one = have_ids ? a->switch_id : a->switch_name,
		   *other = have_ids ? b->switch_id : b->switch_name;

	if (!one[0] || !other[0])
		return SWITCHES_NOT_KNOWN;
	return text_equal(one, other) ? SWITCHES_SAME : SWITCHES_DIFFER;
}

const char *rail_switch_key(const struct rail *rail)
{
	return switch_key(&(struct switch_name){rail->switch_name, .id = rail->switch_id});
}

const char *rail_switch_title(const struct rail *rail)
{
	return rail->switch_name[0] ? rail->switch_name : rail->switch_id;
}

static bool has_end_on(struct transfer transfer, const struct rail *rail)
{
	return switches_of(transfer.from_rail, rail) == SWITCHES_SAME ||
	       switches_of(transfer.to_rail, rail) == SWITCHES_SAME;
}

unsigned switch_traits_of(struct transfer example, struct transfer transfer)
{
	unsigned traits = (has_end_on(transfer, example.from_rail) ? ON_FIRST : 0) |
			  (has_end_on(transfer, example.to_rail) ? ON_SECOND : 0);

	if (switches_of(transfer.from_rail, transfer.to_rail) != SWITCHES_DIFFER)
		return traits;

	bool is_on_both = traits == (ON_FIRST | ON_SECOND) &&
			  switches_of(example.from_rail, example.to_rail) == SWITCHES_DIFFER;

	return traits | ACROSS_SWITCHES | (is_on_both ? ON_BOTH_SWITCHES : 0);
}

void switches_describe(struct transfer example, unsigned shared, size_t pair_count, char *buffer, size_t size)
{
	const struct rail *a = example.from_rail, *b = example.to_rail;
	enum switch_relation relation = switches_of(a, b);
	bool are_namesakes = relation == SWITCHES_DIFFER && text_equal(a->switch_name, b->switch_name);
	const struct switch_text shown[] = {
		switch_show(&(struct switch_name){a->switch_name, a->switch_id, are_namesakes}),
		switch_show(&(struct switch_name){b->switch_name, b->switch_id, are_namesakes})};
	const char *first = shown[0].text, *second = shown[1].text;
	const char *common = shared & ON_FIRST ? first : shared & ON_SECOND ? second : NULL;

	if (pair_count > 1 && (shared & ON_BOTH_SWITCHES)) {
		text_format(buffer, size, "all %zu such pairs lie between switches %s and %s", pair_count, first,
			    second);
		return;
	}
	if (pair_count > 1 && common) {
		text_format(buffer, size, "all %zu such pairs %s switch %s", pair_count,
			    shared & ACROSS_SWITCHES ? "cross the uplinks of" : "have an end on", common);
		return;
	}
	if (pair_count == 1)
		text_format(buffer, size, "neither end can be blamed");
	else if (shared & ACROSS_SWITCHES)
		text_format(buffer, size, "all %zu such pairs lie between switches", pair_count);
	else
		text_format(buffer, size, "%zu pairs are like that, so the cause is likely a shared one",
			    pair_count);
	if (relation == SWITCHES_SAME)
		text_append(buffer, size, "; these two are on switch %s", first);
	else if (relation == SWITCHES_DIFFER)
		text_append(buffer, size, "; these two are on switches %s and %s", first, second);
}
