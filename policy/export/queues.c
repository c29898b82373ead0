/* Which of the switches' queues a job's packets take. */
#include "policy/export.h"

/* UCT_IB_DEFAULT_ROCEV2_DSCP. NCCL's is 0. */
enum { UCX_ROCE_V2_CLASS = 106, MOST_SERVICE_LEVEL = 15 };

static uint8_t number_or(const char *text, int64_t most, uint8_t otherwise)
{
	int64_t number;

	return text && text_to_number(text, 10, most, &number) ? (uint8_t)number : otherwise;
}

uint8_t export_service_level(const struct variables *variables)
{
	return number_or(variables_get(variables, "UCX_IB_SL"), MOST_SERVICE_LEVEL,
			 number_or(variables_get(variables, "NCCL_IB_SL"), MOST_SERVICE_LEVEL, 0));
}

uint8_t export_traffic_class(const struct group *group, const struct variables *variables,
			     const struct port_facts *port)
{
	bool takes_ucxs = (group->consumers & BIT(CONSUMER_UCX)) && port->link_layer == LINK_LAYER_ETHERNET &&
			  port->link.gid.is_roce_v2;

	return number_or(
		variables_get(variables, "UCX_IB_TRAFFIC_CLASS"), UINT8_MAX,
		number_or(variables_get(variables, "NCCL_IB_TC"), UINT8_MAX, takes_ucxs ? UCX_ROCE_V2_CLASS : 0));
}
