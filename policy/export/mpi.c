/* Open MPI, and Intel MPI over DAPL. */
#include "policy/export/consumers.h"

void export_openmpi(const struct export_inputs *inputs, struct variables *variables)
{
	for (size_t i = 0; i < inputs->facts->port_count && !inputs->facts->stack.openib_is_filtered; i++)
		if (export_has_port(inputs, i))
			variables_extend(variables, "OMPI_MCA_btl_openib_if_include",
					 inputs->facts->ports[i].label);
	mark_device_list(inputs, variables, "OMPI_MCA_btl_openib_if_include");
	if (!variables_get(variables, "UCX_NET_DEVICES") && !has_unanswered_port(inputs))
		return;
	/* Ranks that choose different PMLs fail, so this is for all of the job's groups or for none. */
	for (size_t i = 0; i < inputs->agreement->group_count; i++)
		if (~inputs->agreement->groups[i]->consumers & (BIT(CONSUMER_UCX) | BIT(CONSUMER_OPENMPI)))
			return;
	/* The UCX PML otherwise stands back unless the kernel driver is Mellanox's. */
	variables_set(variables, "OMPI_MCA_opal_common_ucx_tls", "any");
	variables_set(variables, "OMPI_MCA_opal_common_ucx_devices", "any");
}

void export_dapl(const struct export_inputs *inputs, struct variables *variables)
{
	const struct dapl_facts *dapl = &inputs->facts->dapl;

	if (!dapl->provider[0] && dapl->result.outcome <= PROBE_FAILED && !has_unanswered_port(inputs))
		return;
	variables_set(variables, "I_MPI_DAPL_PROVIDER", dapl->provider);
	variables_mark_per_node(variables, "I_MPI_DAPL_PROVIDER");
	variables_set(variables, "I_MPI_FABRICS", "shm:dapl");
	/* Otherwise a failure shows only as a job that crawls over TCP. */
	variables_set(variables, "I_MPI_FALLBACK", "0");
	variables_set(variables, "DAT_OVERRIDE", dapl->provider[0] ? NODE_DAT_CONF : NULL);
}
