#include "policy/adapter.h"
#include "policy/export/consumers.h"

/* Any two filters switch the openib BTL off. */
#define OTHER_FILTERS                                                                                              \
	"OMPI_MCA_btl_openib_if_exclude,OMPI_MCA_btl_openib_ipaddr_include,OMPI_MCA_btl_openib_ipaddr_exclude"

static void plan(const struct export_inputs *inputs, struct variables *variables)
{
	for (const struct port_facts *port = NULL; (port = export_next_port(inputs, port));)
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

/* "any" gives the UCX PML priority 51, above PSM2's 40, PSM's 30 and libfabric's 25. */
static const char *displaces_a_native_path(const struct export_inputs *inputs, const char *value)
{
	(void)value;
	for (size_t i = 0; i < inputs->facts->port_count; i++) {
		const struct port_facts *port = &inputs->facts->ports[i];
		const struct port_rule *rule = inputs->judgement->ports[i].rule;
		const struct adapter *adapter = adapter_of(&port->device);

		if (!rule || !rule_serves_jobs(rule) || inputs->judgement->ports[i].status == PORT_SPARE)
			continue;
		if (adapter->is_foreign_to_ucx || adapter->has_psm3)
			return "it would put UCX above this adapter's own path, through PSM or libfabric";
		/* A node on which UCX fails is then only warned of, and would choose another PML than its peers. */
		if (device_family(&port->device)[0] && !(adapter->works_with & BIT(KIND_UCX)) &&
		    !group_names_ucx_builds(inputs->group))
			return "UCX is not known to work on this adapter in every node; name it in ucx.libraries";
	}
	return NULL;
}

#define UCX_WITHOUT_RDMA UCX_TLS_WITHOUT_RDMA "," UCX_DEVICES_WITHOUT_RDMA

static const struct consumer_variable rows[] = {
	{"OMPI_MCA_btl_openib_if_include", OTHER_FILTERS, hides_an_untried_rail, .device_rule = EXPECT_DEVICES},
	/* UCX over TCP is slower than Open MPI's own choice. */
	{"OMPI_MCA_opal_common_ucx_tls", UCX_WITHOUT_RDMA, .objects = displaces_a_native_path},
	{"OMPI_MCA_opal_common_ucx_devices", UCX_WITHOUT_RDMA, .objects = displaces_a_native_path},
	{0},
};

const struct consumer openmpi_consumer = {
	.plan = plan,
	.variables = rows,
	/* As mpirun --tune: each rank reads it, and the site's own files still count. */
	.file = {"OMPI_MCA_", "openmpi.conf", "OMPI_MCA_mca_base_envar_file_prefix", "", .takes_options = true},
	.site_file = {"openmpi-mca-params.conf", "OMPI_MCA_",
		      "etc/openmpi etc/openmpi-x86_64 etc/openmpi-aarch64 usr/local/etc etc"},
};
