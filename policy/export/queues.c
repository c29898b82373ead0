/* Which of the switches' queues a job's packets take. */
#include "policy/export.h"

/* UCT_IB_DEFAULT_ROCEV2_DSCP. NCCL's is 0. */
enum { UCX_ROCE_V2_CLASS = 106, MOST_SERVICE_LEVEL = 15 };

/* A variable beats the library's own file. "auto" is no number. */
static uint8_t setting_or(const struct variables *variables, const struct site_facts *site, const char *name,
			  int64_t most, uint8_t otherwise)
{
	char in_file[CONFIG_VALUE_BYTES];
	const char *text = variables_get(variables, name);
	int64_t number;

	if (!text)
		text = config_get(site->config, name, in_file);
	return text && text_to_number(text, 10, most, &number) ? (uint8_t)number : otherwise;
}

uint8_t export_service_level(const struct variables *variables, const struct site_facts *site)
{
	return setting_or(variables, site, "UCX_IB_SL", MOST_SERVICE_LEVEL,
			  setting_or(variables, site, "NCCL_IB_SL", MOST_SERVICE_LEVEL, 0));
}

uint8_t export_traffic_class(const struct export_inputs *inputs, const struct variables *variables,
			     const struct port_facts *port, int ports_own_class)
{
	const struct site_facts *site = &inputs->facts->site;
	uint8_t class = 0;

	if (port->link_layer == LINK_LAYER_ETHERNET && port->link.gid.is_roce_v2) {
		if (ports_own_class != NOT_KNOWN)
			class = (uint8_t)ports_own_class;
		else if (inputs->group->consumers & BIT(CONSUMER_UCX))
			class = UCX_ROCE_V2_CLASS;
	}
	return setting_or(variables, site, "UCX_IB_TRAFFIC_CLASS", UINT8_MAX,
			  setting_or(variables, site, "NCCL_IB_TC", UINT8_MAX, class));
}
