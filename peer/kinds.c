#include "peer/kinds.h"

#include <string.h>

#include "probe/pair/partner.h"
#include "probe/pair/rail_test.h"
#include "probe/pair/traffic_class.h"
#include "probe/ucx/report.h"
#include "probe/ucx/trial.h"
#include "util/array.h"
#include "util/file.h"

/* Flat, so that it can be sent to a child that began before the settings were planned. */
struct verbs_order {
	struct rail_test_plan plan;
	struct port_facts port;
	bool takes_ports_class; /* if it has one, which only a child may read */
};

static struct verbs_order order_of(const struct rail_test_request *request)
{
	const struct start *start = request->start;
	const struct port_facts *port = &request->check->facts.ports[request->rail->port_index];
	const struct variables *variables = &request->check->variables;
	struct export_inputs inputs = quick_inputs(request->check);
	struct rail_test_plan plan = {
		.line = CHILD_EXTRA_FD,
		.mtu_bytes = start->mtu_bytes == NOT_KNOWN ? request->rail->mtu_bytes : start->mtu_bytes,
		.service_level = export_service_level(variables, &inputs.facts->site),
		.traffic_class = export_traffic_class(&inputs, variables, port, NOT_KNOWN),
		.largest_bytes = (size_t)start->largest_bytes,
		.timeout_ms = start->timeout_ms,
		.wanted_kbps = request->rail->least_kbps,
		.leads = start->leads,
		.is_brief = start->is_brief,
		.has_latency_rule = request->rail->most_latency_ns != NOT_KNOWN,
		.is_across = start->is_across,
	};
	uint8_t other_class = plan.traffic_class ^ 1;

	return (struct verbs_order){plan, *port,
				    export_traffic_class(&inputs, variables, port, other_class) == other_class};
}

static void carry_out(struct verbs_order *order, struct ibv_context *context, int out)
{
	int ports_class = order->takes_ports_class ? traffic_class_of_port(&order->port) : NOT_KNOWN;

	order->plan.port = &order->port;
	order->plan.context = context;
	if (ports_class != NOT_KNOWN)
		order->plan.traffic_class = (uint8_t)ports_class;

	struct direction direction = rail_test_run(&order->plan);

	file_write_all(out, &direction, sizeof(direction));
}

static void run_verbs(void *request, int out)
{
	struct verbs_order order = order_of(request);

	carry_out(&order, NULL, out);
}

void kind_serve_verbs(struct ibv_context *context, int out)
{
	struct verbs_order order;

	if (partner_receive(CHILD_EXTRA_FD, &order, sizeof(order)) == sizeof(order))
		carry_out(&order, context, out);
}

static bool hand_over_verbs(const struct rail_test_request *request, struct child *child, int *line)
{
	struct verbs_order order = order_of(request);

	return standbys_hand_over(request->check->standbys, order.port.device.name, &order, sizeof(order), child,
				  line);
}

static bool read_verbs(const struct child *child, struct direction *direction)
{
	return child->length == sizeof(*direction) && memcpy(direction, child->output, sizeof(*direction));
}

static bool ucx_works_on(const struct port_facts *port)
{
	return port->ucx.outcome == PROBE_PASSED;
}

static void run_ucx(void *context, int out)
{
	const struct rail_test_request *request = context;
	const struct texts *folders = &request->check->group->ucx.libraries;
	/* The child's own copy. */
	struct variables variables = request->check->variables;
	struct ucx_trial trial = {
		.folder = folders->count && !request->is_for_user ? folders->items[0] : NULL,
		.port = request->rail->label,
		.variables = &variables,
		.installer = request->check->settings->checks.installer,
		.keeps_environment = request->is_for_user,
		.max_message_bytes = request->start->largest_bytes,
		.timeout_ms = request->start->timeout_ms,
		.has_partner = true,
	};

	if (request->start->mtu_bytes != NOT_KNOWN)
		export_lower_mtu(request->check->group, request->start->mtu_bytes, &variables);
	ucx_trial_become(&trial, out);
}

static bool read_ucx(const struct child *child, struct direction *direction)
{
	struct probe_result result = ucx_report_read(child);

	if (result.outcome == PROBE_NOT_RUN)
		return false;
	direction->outcome = direction_outcome_name(result.outcome) ? result.outcome : PROBE_NOT_RUN;
	TEXT_COPY(direction->detail, result.detail);
	return true;
}

const struct kind kind_table[] = {
	[PAIR_TEST_VERBS] = {"verbs", "verbs", FULL_MESSAGE_FACTOR, 1, NULL, run_verbs, read_verbs,
			     hand_over_verbs},
	{"ucx", "UCX", 1, 2, ucx_works_on, run_ucx, read_ucx, NULL},
};

_Static_assert(COUNT_OF(kind_table) <= MOST_KINDS, "raise MOST_KINDS");

const char *kind_name(unsigned kind)
{
	return kind < COUNT_OF(kind_table) ? kind_table[kind].name : NULL;
}

const char *kind_title(unsigned kind)
{
	return kind < COUNT_OF(kind_table) ? kind_table[kind].title : NULL;
}

unsigned kinds_of_port(const struct port_facts *port)
{
	unsigned kinds = 0;

	for (unsigned kind = 0; kind < COUNT_OF(kind_table); kind++)
		if (!kind_table[kind].works_on || kind_table[kind].works_on(port))
			kinds |= BIT(kind);
	return kinds;
}
