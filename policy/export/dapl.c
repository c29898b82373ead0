/* Intel MPI over DAPL. */
#include "policy/dat_conf.h"
#include "policy/export/consumers.h"

static void plan(const struct export_inputs *inputs, struct variables *variables)
{
	const struct dapl_facts *dapl = &inputs->facts->dapl;

	if (!export_next_port(inputs, NULL) && !has_unanswered_port(inputs))
		return;
	if (!dapl->provider[0] && inputs->facts->probes[KIND_DAPL].outcome <= PROBE_FAILED &&
	    !has_unanswered_port(inputs)) {
		variables_withhold(variables, "I_MPI_DAPL_PROVIDER", "no entry of dat.conf opens on a job port");
		return;
	}
	variables_set(variables, "I_MPI_DAPL_PROVIDER", dapl->provider);
	variables_mark_per_node(variables, "I_MPI_DAPL_PROVIDER");
	variables_set(variables, "I_MPI_FABRICS", "shm:dapl");
	/* Otherwise a failure shows only as a job that crawls over TCP. */
	variables_set(variables, "I_MPI_FALLBACK", "0");
	variables_set(variables, "DAT_OVERRIDE", dapl->provider[0] ? NODE_DAT_CONF : NULL);
}

static void expect(const struct export_inputs *inputs, struct variables *rules)
{
	if (inputs->facts->dapl.provider[0])
		variables_format(rules, "I_MPI_DAPL_PROVIDER", EXPECT_ONE_OF "%s", inputs->facts->dapl.names);
	else if (inputs->group->consumers & BIT(CONSUMER_DAPL))
		variables_set(rules, "I_MPI_DAPL_PROVIDER", EXPECT_ONE_WORD);
}

static const struct consumer_variable rows[] = {
	/* A provider's name and the registry that holds it go together. */
	{"I_MPI_DAPL_PROVIDER", "DAT_OVERRIDE,I_MPI_DAPL_PROVIDER_LIST", .unchecked_with = "DAT_OVERRIDE"},
	{"DAT_OVERRIDE", .yields_to = "I_MPI_DAPL_PROVIDER,I_MPI_DAPL_PROVIDER_LIST"},
	{"I_MPI_FABRICS", .yields_to = "I_MPI_FABRICS_LIST"},
	/* Such a choice may count on falling back. */
	{"I_MPI_FALLBACK", .yields_to = "I_MPI_FABRICS_LIST,I_MPI_FABRICS>"},
	{0},
};

static const char *registry(const struct node_facts *facts)
{
	return facts->dapl.registry;
}

/* Another node's DAT_OVERRIDE may be passed on to this one, and libdat takes a missing file for an empty registry.
 */
static const char *const system_registries[] = {DAT_CONF_PLACES, NULL};

const struct consumer dapl_consumer = {plan, expect, rows, .traits = NEEDS_IP_INTERFACE | SENDS_AT_PORTS_MTU,
				       .probed_file = {"dat.conf", NODE_DAT_CONF, registry, system_registries}};
