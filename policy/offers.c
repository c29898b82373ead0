#include "policy/offers.h"

#include <stdio.h>
#include <string.h>

/* A domain is named after its device: "mlx5_0", "mlx5_0-dgram", "rdmap0s6-rdm". */
static bool is_on_job_port(const struct export_inputs *inputs, const char *domain)
{
	for (const struct port_facts *port = NULL; (port = export_next_port(inputs, port));) {
		size_t length = strlen(port->device.name);

		if (text_starts(domain, port->device.name) && (!domain[length] || domain[length] == '-'))
			return true;
	}
	return false;
}

struct probe_result offers_compare(const struct export_inputs *inputs, const char *without_ours,
				   const char *with_ours)
{
	char offer[256], provider[64], domain[128];

	if (!with_ours[0])
		return probe_result_of(PROBE_UNSUPPORTED, "with our settings libfabric offers nothing");
	while (text_next_item(&without_ours, '\n', offer, sizeof(offer)))
		if (sscanf(offer, "%63s %127s", provider, domain) == 2 && is_on_job_port(inputs, domain) &&
		    !text_list_holds(with_ours, '\n', offer))
			return probe_result_of(PROBE_UNSUPPORTED, "with our settings libfabric loses %s on %s",
					       provider, domain);
	return (struct probe_result){.outcome = PROBE_PASSED};
}
