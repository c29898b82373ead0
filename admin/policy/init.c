#include <stdlib.h>
#include <string.h>

#include "admin/capture/folder.h"
#include "admin/capture/mounts.h"
#include "admin/cli/commands.h"
#include "admin/cli/complain.h"
#include "admin/policy/fleet.h"
#include "admin/policy/neighbours.h"
#include "admin/policy/nhc.h"
#include "check/collect.h"
#include "policy/address.h"
#include "util/clock.h"

enum { EXIT_SOME_LEFT_OUT = 1 };

struct inspection {
	const struct group *every_port, *every_function;
	struct fleet fleet;
	struct neighbours neighbours;
	size_t unread;
};

/* Completes "it ...". NULL if all is known that a policy needs. */
static const char *why_unknown(const struct node_facts *facts)
{
	for (const struct port_facts *port = facts->ports; port < facts->ports + facts->port_count; port++) {
		if (port->device.is_kind_unknown)
			return "has ports that may only manage NVSwitches, and the product data that would tell "
			       "could "
			       "not be read; run this, or capture, as root";
		if (port->attempt.outcome > PROBE_PASSED)
			return port->attempt.detail;
	}
	return facts->survey.outcome == PROBE_PASSED ? NULL : facts->survey.detail;
}

static struct node_facts collect(const struct group *group, const char *node, const char *sysroot,
				 bool opens_no_device)
{
	struct collection collection = {
		.group = group,
		.sysroot = sysroot,
		.state = {.access = STATE_NONE, .node = node},
		.started_ms = clock_now_ms(),
		.deadline_ms = clock_now_ms() + group->settings.checks.deadline.quick_ms,
		.opens_no_device = opens_no_device,
	};
	struct node_facts facts;

	collect_facts(&collection, &facts);
	return facts;
}

/* The fabric may be on virtual functions or sub-functions. Returns those with an address if it is not. */
static const char *consider_functions(struct inspection *inspection, const char *node, const char *sysroot,
				      struct node_facts *facts)
{
	struct node_facts all = collect(inspection->every_function, node, sysroot, true);
	char names[256] = "";

	for (const struct port_facts *port = all.ports; port < all.ports + all.port_count; port++)
		if (port->device.kind == DEVICE_VIRTUAL_FUNCTION && port_is_active(port) &&
		    port->link_layer == LINK_LAYER_ETHERNET && port->link.gid.index != NOT_KNOWN &&
		    !gid_is_link_local(port->link.gid.address))
			TEXT_JOIN(names, ", ", port->device.name);
	if (keep_serving_functions(&all)) {
		free(facts->ports);
		*facts = all;
		return NULL;
	}
	free(all.ports);
	return names[0] ? arena_text(&inspection->fleet.arena, names) : NULL;
}

static void inspect(struct inspection *inspection, const char *node, const char *sysroot)
{
	struct node_facts facts = collect(inspection->every_port, node, sysroot, false);
	const char *passed_over = facts.has_unlisted_devices && !why_unknown(&facts)
					  ? consider_functions(inspection, node, sysroot, &facts)
					  : NULL;
	const char *mounts = why_unknown(&facts) ? NULL : mounts_find(sysroot, &inspection->fleet.arena);

	if (mounts) {
		neighbours_try(&inspection->neighbours, node, sysroot, &facts);
		fleet_add(&inspection->fleet, node, &facts, mounts, passed_over);
		return;
	}
	complain("left out %s: it %s", node,
		 why_unknown(&facts) ? why_unknown(&facts) : "gave no answer about its file systems");
	inspection->unread++;
	free(facts.ports);
}

static void inspect_capture(void *context, struct source *source)
{
	inspect(context, source->node, source->root);
}

static bool has_any_port(const struct fleet *fleet)
{
	for (size_t i = 0; i < fleet->count; i++)
		if (fleet->members[i].profile.has_ports)
			return true;
	return false;
}

static int describe(struct inspection *inspection, bool is_from_captures, const char *path)
{
	struct fleet *fleet = &inspection->fleet;
	struct draft draft;
	char origin[LONGEST_NODE_NAME + 16];

	if (is_from_captures)
		TEXT_FORMAT(origin, "%zu capture%s", fleet->count, plural(fleet->count));
	else
		TEXT_FORMAT(origin, "the node %s", fleet->members[0].name);
	if (!has_any_port(fleet))
		return complain("found no RDMA port for jobs in %s, so a policy would check nothing; run this on a "
				"healthy compute node, or give --captures a folder of such nodes' captures",
				origin);
	fleet_classify(fleet);
	draft_open(&draft, text_clean(origin));
	fleet_describe(fleet, is_from_captures, &draft);
	neighbours_describe(&inspection->neighbours, &draft);

	bool is_written = draft_write(&draft, path);

	draft_free(&draft);
	return is_written ? 0 : EXIT_USAGE;
}

static int init_from_hardware(const struct options *options)
{
	/* An interface's own speed is read only for a port that falls short of its rule. */
	static const char every_port[] =
		"{version: 1, checks: {deadline: {quick: 10s}}, groups: ["
		"{ports: [{rate: 12800, mtu: auto}], gpudirect: true}, "
		"{ports: [{match: {name: '*'}, rate: 12800, mtu: auto}], gpudirect: true}]}";
	const char *captures = options->value[OPTION_CAPTURES];
	struct error error;
	struct policy *policy = memory_check(policy_parse("built in", every_port, strlen(every_port), &error));
	struct inspection inspection = {.every_port = policy->groups.items,
					.every_function = policy->groups.items + 1};
	size_t unopened = 0;

	if (captures)
		unopened = captures_visit(captures, inspect_capture, &inspection);
	else
		inspect(&inspection, options_node(options), options->value[OPTION_SYSROOT]);

	int status = inspection.fleet.count ? describe(&inspection, captures != NULL, options->value[OPTION_OUTPUT])
					    : EXIT_USAGE;

	fleet_free(&inspection.fleet);
	policy_free(policy);
	return status == 0 && unopened + inspection.unread ? EXIT_SOME_LEFT_OUT : status;
}

static void note_name(void *context, struct source *source)
{
	struct nhc *nhc = context;

	nhc_add_node(nhc, text_lower(arena_text(&nhc->arena, source->node)));
}

static int init_from_nhc(const struct options *options)
{
	const char *captures = options->value[OPTION_CAPTURES], *nodes = options->value[OPTION_NODES];
	struct nhc nhc = {.knows_all_nodes = captures || nodes};
	size_t unopened = captures ? captures_visit(captures, note_name, &nhc) : 0;
	struct error error;
	int status;

	if (captures && nhc.nodes.count == 0)
		status = EXIT_USAGE;
	else if (nodes && !nhc_add_nodes(&nhc, nodes, &error))
		status = complain("--nodes: %s", error.text);
	else if (!nhc_read(&nhc, options->value[OPTION_FROM_NHC], &error))
		status = complain("%s", error.text);
	else
		status = !nhc_write_policy(&nhc, options->value[OPTION_OUTPUT]) ? EXIT_USAGE
			 : unopened						? EXIT_SOME_LEFT_OUT
										: 0;
	nhc_free(&nhc);
	return status;
}

int command_policy_init(const struct options *options)
{
	if (options->value[OPTION_SYSROOT] && (options->value[OPTION_CAPTURES] || options->value[OPTION_FROM_NHC]))
		return complain("--sysroot stands for this node, and goes with neither --captures nor --from-nhc");
	if (options->value[OPTION_NODES] && !options->value[OPTION_FROM_NHC])
		return complain("--nodes goes only with --from-nhc");
	return options->value[OPTION_FROM_NHC] ? init_from_nhc(options) : init_from_hardware(options);
}
