#include "policy/export.h"

#include "policy/address.h"
#include "policy/transports.h"

static bool is_exported(const struct export_inputs *inputs, size_t index)
{
	const struct port_judgement *judged = &inputs->judgement->ports[index];

	return is_job_port(judged) &&
	       agreement_reaches(inputs->agreement, judged->rule, &inputs->facts->ports[index]);
}

/* Also where the probe did not answer: the job's other nodes may be held to this MTU, and it can do no harm. */
static bool needs_path_mtu(const struct export_inputs *inputs)
{
	const struct agreement *agreement = inputs->agreement;
	bool needed = agreement->mtus_differ || inputs->facts->survey.progress != PROGRESS_DONE;

	for (size_t i = 0; i < inputs->facts->port_count; i++) {
		const struct port_judgement *judged = &inputs->judgement->ports[i];

		needed |= is_exported(inputs, i) && port_mtu_bytes(&inputs->facts->ports[i]) > agreement->mtu_bytes;
		needed |= judged->standing == STANDING_UNPROVEN && judged->rule->use == USE_JOB;
	}
	return needed && agreement->mtu_bytes != NOT_KNOWN;
}

static void export_ucx(const struct export_inputs *inputs, struct variables *variables)
{
	char transports[512];

	for (size_t i = 0; i < inputs->facts->port_count; i++)
		if (is_exported(inputs, i))
			variables_extend(variables, "UCX_NET_DEVICES", inputs->facts->ports[i].label);
	transports_narrow(&inputs->group->ucx.tls, inputs->agreement->transports, transports, sizeof(transports));
	variables_set(variables, "UCX_TLS", transports);
	/* The RC spelling, because UCX up to 1.8 has no other, and later ones put it first. */
	if (needs_path_mtu(inputs))
		variables_format(variables, "UCX_RC_PATH_MTU", "%d", inputs->agreement->mtu_bytes);
}

void export_plan(const struct export_inputs *inputs, struct variables *variables)
{
	const struct group *group = inputs->group;

	if (inputs->agreement->mismatch)
		return;
	if (group->consumers & BIT(CONSUMER_UCX))
		export_ucx(inputs, variables);
	for (size_t i = 0; i < group->env.count; i++)
		variables_set(variables, group->env.items[i].name, group->env.items[i].value);
}
