#include "policy/export/consumers.h"

/* Any two filters switch the openib BTL off. */
#define OTHER_FILTERS                                                                                              \
	"OMPI_MCA_btl_openib_if_exclude,OMPI_MCA_btl_openib_ipaddr_include,OMPI_MCA_btl_openib_ipaddr_exclude"

static void plan(const struct export_inputs *inputs, struct variables *variables)
{
	for (const struct port_facts *port = NULL; (port = export_next_port(inputs, port));)
		if (!inputs->facts->stack.openib_is_filtered)
			variables_extend(variables, "OMPI_MCA_btl_openib_if_include", port->label);
	mark_device_list(inputs, variables, "OMPI_MCA_btl_openib_if_include");
	if (!ucx_may_have_rdma(inputs))
		return;
	/* Ranks that choose different PMLs fail, so this is for all of the job's groups or for none. */
	for (size_t i = 0; i < inputs->agreement->group_count; i++)
		if (~inputs->agreement->groups[i]->consumers & (BIT(CONSUMER_UCX) | BIT(CONSUMER_OPENMPI)))
			return;
	/* The UCX PML is otherwise chosen only if the kernel driver is Mellanox's. */
	variables_set(variables, "OMPI_MCA_opal_common_ucx_tls", "any");
	variables_set(variables, "OMPI_MCA_opal_common_ucx_devices", "any");
}

static const struct consumer_variable rows[] = {
	{"OMPI_MCA_btl_openib_if_include", .yields_to = OTHER_FILTERS, .device_rule = EXPECT_DEVICES},
	{"OMPI_MCA_mca_base_envar_file_prefix", .yields_to = OTHER_FILTERS},
	{0},
};

const struct consumer openmpi_consumer = {
	.plan = plan,
	.variables = rows,
	/* As mpirun --tune: each rank reads it, and the site's own files still count. */
	.file = {"OMPI_MCA_", "openmpi.conf", "OMPI_MCA_mca_base_envar_file_prefix", "", .takes_options = true},
	.traits = NEEDS_OPENMPI_CONFIG,
};
