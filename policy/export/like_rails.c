/*
 * Keeps a job from sending between RoCE rails that can't reach each other. Each consumer's row says how.
 *
 * What the job's nodes found out together counts first. A node that lacks it goes by what it remembers, and by its
 * own routes. Its values are then its own, and don't travel with mpirun.
 */
#include "policy/export/consumers.h"
#include "policy/roce.h"

bool export_has_several_roce_rails(const struct export_inputs *inputs)
{
	size_t count = 0, listed = 0;

	for (size_t i = 0; inputs->agreement->spans_nodes && i < inputs->facts->port_count; i++) {
		const struct port_facts *port = &inputs->facts->ports[i];
		const struct port_rule *rule = inputs->judgement->ports[i].rule;

		count += port->link_layer == LINK_LAYER_ETHERNET && rule && rule_serves_jobs(rule);
		listed += port_is_roce_rail(port) && export_lists_port(inputs, i);
	}
	return count > 1 && listed;
}

struct own_rails {
	bool has_failed_across;
	bool have_own_subnets; /* each is known, and they are not all the same */
	bool are_unrouted;
};

static struct own_rails review_own_rails(const struct export_inputs *inputs)
{
	struct own_rails own = {.are_unrouted = true};
	bool are_known = true, differ = false;
	uint64_t first = 0;
	size_t count = 0;

	for (const struct port_facts *port = NULL; (port = export_next_port(inputs, port));) {
		if (!port_is_roce_rail(port))
			continue;
		if (count++ == 0)
			first = port->roce.reach.subnet;
		are_known &= port->roce.reach.subnet != 0;
		differ |= port->roce.reach.subnet != first;
		own.are_unrouted &= port->roce.reach.is_unrouted;
		own.has_failed_across |= port->roce.reach.has_failed_across;
	}
	own.have_own_subnets = are_known && (differ || count == 1);
	return own;
}

/*
 * A library that keeps to each port's subnet would lose a node whose like rail is behind a router. Unrouted rails
 * are kept apart even if they cross, as a node that missed the meeting can't know that, and all must agree.
 */
static bool may_keep_to_subnets(struct own_rails own, struct rail_reach reach)
{
	if (!own.have_own_subnets || reach.subnets == SUBNETS_DIFFER)
		return false;
	return own.are_unrouted || (reach.crossing == CROSSING_FAILS && reach.subnets == SUBNETS_SHARED);
}

void export_like_rails(const struct export_inputs *inputs, struct rail_reach reach, struct variables *variables)
{
	if (!export_has_several_roce_rails(inputs))
		return;

	struct own_rails own = review_own_rails(inputs);
	bool have_all_failed = reach.crossing == CROSSING_FAILS && !inputs->agreement->whole_fabric;
	bool has_failed =
		reach.crossing == CROSSING_FAILS || (reach.crossing == CROSSING_UNKNOWN && own.has_failed_across);

	/* The job has nodes that did not meet these. */
	if (inputs->agreement->whole_fabric && reach.subnets == SUBNETS_SHARED)
		reach.subnets = SUBNETS_UNKNOWN;
	for (unsigned i = 0; i < CONSUMER_COUNT; i++) {
		const struct like_rails_setting *setting = &consumers[i]->like_rails;

		if (!(inputs->group->consumers & BIT(i)) || !setting->name ||
		    !(setting->goes_by_subnet ? may_keep_to_subnets(own, reach) : has_failed))
			continue;
		if (export_one_through_gate(inputs, consumers[i], setting->name, setting->value, variables) &&
		    (!have_all_failed || (setting->goes_by_subnet && reach.subnets != SUBNETS_SHARED)))
			variables_mark_per_node(variables, setting->name);
	}
}
