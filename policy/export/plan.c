#include <string.h>

#include "policy/export/consumers.h"
#include "util/array.h"

enum { VALUE_BYTES = 2048 };

bool export_has_port(const struct export_inputs *inputs, size_t index)
{
	const struct port_judgement *judged = &inputs->judgement->ports[index];

	return !inputs->agreement->mismatch && is_job_port(judged) &&
	       agreement_reaches(inputs->agreement, judged->rule, &inputs->facts->ports[index]);
}

bool is_unanswered(const struct export_inputs *inputs, size_t index)
{
	const struct port_judgement *judged = &inputs->judgement->ports[index];

	return judged->status == PORT_UNPROVEN && judged->rule->use == USE_JOB;
}

bool has_unanswered_port(const struct export_inputs *inputs)
{
	for (size_t i = 0; i < inputs->facts->port_count; i++)
		if (is_unanswered(inputs, i))
			return true;
	return inputs->facts->survey.outcome != PROBE_PASSED && group_has_job_ports(inputs->group);
}

bool is_alike_in_all_groups(const struct export_inputs *inputs, group_value *value, const char *name)
{
	char own[VALUE_BYTES] = "";

	value(inputs->group, inputs->agreement, name, own, sizeof(own));
	for (size_t i = 0; i < inputs->agreement->group_count; i++) {
		char other[VALUE_BYTES] = "";

		value(inputs->agreement->groups[i], inputs->agreement, name, other, sizeof(other));
		if (!text_equal(own, other))
			return false;
	}
	return true;
}

/* Empty unless every job rule gives one port by name and number, so that a node has just those or fails. */
static void pinned_ports(const struct group *group, const struct agreement *agreement, const char *name,
			 char *buffer, size_t size)
{
	(void)agreement;
	(void)name;
	for (size_t i = 0; i < group->rules.count; i++) {
		const struct port_rule *rule = &group->rules.items[i];

		if (rule->use != USE_JOB)
			continue;
		if (!rule->match.name || strpbrk(rule->match.name, "*?[") || rule->match.port == NOT_KNOWN ||
		    rule->count == 0) {
			buffer[0] = '\0';
			return;
		}
		text_append(buffer, size, "%s:%d ", rule->match.name, rule->match.port);
	}
}

void mark_device_list(const struct export_inputs *inputs, struct variables *variables, const char *name)
{
	char pinned[VALUE_BYTES] = "";

	pinned_ports(inputs->group, inputs->agreement, name, pinned, sizeof(pinned));
	if (!pinned[0] || !is_alike_in_all_groups(inputs, pinned_ports, name))
		variables_mark_per_node(variables, name);
}

static void site_value(const struct group *group, const struct agreement *agreement, const char *name, char *buffer,
		       size_t size)
{
	(void)agreement;
	for (size_t i = 0; i < group->env.count; i++)
		if (text_equal(group->env.items[i].name, name) && group->env.items[i].value)
			text_format(buffer, size, "%s", group->env.items[i].value);
}

static void export_site_values(const struct export_inputs *inputs, struct variables *variables)
{
	for (size_t i = 0; i < inputs->group->env.count; i++) {
		const struct site_variable *site = &inputs->group->env.items[i];
		/* Others have no file to go to, and a batch script would be left without them. */
		bool may_be_held_back = variables_get(variables, site->name) || text_starts(site->name, "UCX_") ||
					text_starts(site->name, "NCCL_");

		/* First removed, so that it loses the mark of the value that it replaces. */
		variables_set(variables, site->name, NULL);
		variables_set(variables, site->name, site->value);
		if (may_be_held_back && !is_alike_in_all_groups(inputs, site_value, site->name))
			variables_mark_per_node(variables, site->name);
	}
}

#define OTHER_OPENIB_FILTERS                                                                                       \
	"OMPI_MCA_btl_openib_if_exclude,OMPI_MCA_btl_openib_ipaddr_include,OMPI_MCA_btl_openib_ipaddr_exclude"

static const struct {
	const char *name, *yields_to;
} clashes[] = {
	/* The RC spelling would beat the user's. */
	{"UCX_RC_PATH_MTU", "UCX_IB_PATH_MTU"},
	/* Together they are an error. */
	{"UCX_IB_GID_INDEX", "UCX_IB_ROCE_SUBNET_LIST"},
	{"UCX_CONFIG_DIR", "UCX_IB_ROCE_SUBNET_LIST"},
	/* Any two of these switch the openib BTL off. */
	{"OMPI_MCA_btl_openib_if_include", OTHER_OPENIB_FILTERS},
	{"OMPI_MCA_mca_base_envar_file_prefix", OTHER_OPENIB_FILTERS},
	/* NCCL reads the one or the other. */
	{"NCCL_CONF_FILE", "~/.nccl.conf"},
	/* A provider's name and the registry that holds it go together. */
	{"I_MPI_DAPL_PROVIDER", "DAT_OVERRIDE,I_MPI_DAPL_PROVIDER_LIST"},
	{"DAT_OVERRIDE", "I_MPI_DAPL_PROVIDER,I_MPI_DAPL_PROVIDER_LIST"},
	{"I_MPI_FABRICS", "I_MPI_FABRICS_LIST"},
	/* Intel MPI aborts if they differ. */
	{"FI_PROVIDER", "I_MPI_OFI_PROVIDER"},
	/* Both filter, so together they may leave nothing. */
	{"FI_VERBS_IFACE", "FI_VERBS_DEVICE_NAME"},
	{"FI_VERBS_DEVICE_NAME", "FI_VERBS_IFACE"},
};

const char *export_yields_to(const char *name)
{
	for (size_t i = 0; i < COUNT_OF(clashes); i++)
		if (text_equal(clashes[i].name, name))
			return clashes[i].yields_to;
	return NULL;
}

static void yield_to_site_values(const struct group *group, struct variables *variables)
{
	for (size_t i = 0; i < COUNT_OF(clashes); i++)
		for (size_t j = 0; j < group->env.count; j++)
			if (group->env.items[j].value &&
			    text_list_holds(clashes[i].yields_to, ',', group->env.items[j].name))
				variables_set(variables, clashes[i].name, NULL);
}

void export_plan(const struct export_inputs *inputs, struct variables *variables)
{
	static export_function *const consumers[] = {
		[CONSUMER_UCX] = export_ucx,   [CONSUMER_OPENMPI] = export_openmpi,
		[CONSUMER_DAPL] = export_dapl, [CONSUMER_LIBFABRIC] = export_libfabric,
		[CONSUMER_NCCL] = export_nccl,
	};

	if (inputs->agreement->mismatch)
		return;
	for (unsigned i = 0; i < COUNT_OF(consumers); i++)
		if (inputs->group->consumers & BIT(i))
			consumers[i](inputs, variables);
	/* Some hold the name of a device or an interface, which a capture can make anything. */
	for (size_t i = 0; i < variables->count; i++)
		text_clean(variables->items[i].value);
	yield_to_site_values(inputs->group, variables);
	export_site_values(inputs, variables);
}
