#include "policy/match.h"

#include <fnmatch.h>
#include <strings.h>

#include "policy/adapter.h"
#include "util/array.h"

/* A glob that is left out matches all. */
bool glob_matches(const char *glob, const char *text)
{
	return !glob || fnmatch(glob, text, FNM_CASEFOLD) == 0;
}

/* lspci leaves out domain 0000, and so do those who copy from it. */
static bool pci_matches(const char *glob, const char *address)
{
	if (!glob || !address[0])
		return !glob;
	return glob_matches(glob, address) || (text_starts(address, "0000:") && glob_matches(glob, address + 5));
}

static bool names(const struct match *match, const struct device_facts *device)
{
	return (match->name || match->pci) && glob_matches(match->name, device->name) &&
	       pci_matches(match->pci, device->pci);
}

bool match_names_device(const struct group *group, const struct device_facts *device)
{
	for (size_t i = 0; i < group->rules.count; i++)
		if (names(&group->rules.items[i].match, device))
			return true;
	return false;
}

enum match_answer match_port(const struct match *match, const struct port_facts *port)
{
	const struct device_facts *device = &port->device;
	bool needs_naming = device->kind == DEVICE_VIRTUAL_FUNCTION || device->kind == DEVICE_MANAGEMENT;

	if ((needs_naming && !names(match, device)) || !glob_matches(match->name, device->name) ||
	    (match->port != NOT_KNOWN && match->port != port->number) ||
	    (!port->is_link_layer_unread && !glob_matches(match->link_layer, link_layer_name(port->link_layer))) ||
	    !glob_matches(match->board_id, device->board_id))
		return MATCH_NO;

	/* lsmod shows the RDMA half of a Mellanox driver as mlx5_ib. */
	char module[48];

	TEXT_FORMAT(module, "%s_ib", device_family(device));

	bool driver_fits = glob_matches(match->driver, module) || glob_matches(match->driver, device->driver) ||
			   glob_matches(match->driver, device_family(device));

	if (driver_fits && pci_matches(match->pci, device->pci))
		return port->is_link_layer_unread ? MATCH_CANNOT_TELL : MATCH_YES;
	/* A partial capture does not say where a card sits or what drives it. */
	return device->kind == DEVICE_PHYSICAL && !device->pci[0] && !device->driver[0] ? MATCH_CANNOT_TELL
											: MATCH_NO;
}

bool match_is_in_doubt(const struct port_rule *rule, const struct port_facts *port)
{
	return port->device.is_kind_unknown && !names(&rule->match, &port->device);
}

const struct port_rule *match_owner(const struct group *group, const struct port_facts *port)
{
	for (size_t i = 0; i < group->rules.count; i++)
		if (match_port(&group->rules.items[i].match, port) == MATCH_YES)
			return &group->rules.items[i];
	return NULL;
}

bool match_may_judge(const struct group *group, const struct port_facts *port)
{
	for (size_t i = 0; i < group->rules.count; i++) {
		const struct port_rule *rule = &group->rules.items[i];
		struct match on_any_layer = rule->match;

		on_any_layer.link_layer = NULL;
		if (rule->use != USE_IGNORE && match_port(&on_any_layer, port) != MATCH_NO)
			return true;
		if (!rule->match.link_layer && match_port(&rule->match, port) == MATCH_YES)
			return false;
	}
	return false;
}

void match_describe(const struct match *match, size_t count, char *buffer, size_t size)
{
	const char *layer = !match->link_layer				   ? ""
			    : !strcasecmp(match->link_layer, "ethernet")   ? "Ethernet "
			    : !strcasecmp(match->link_layer, "infiniband") ? "InfiniBand "
									   : "";
	const char *joint = " with ";
	char port[16];

	TEXT_FORMAT(port, "%d", match->port);

	const char *parts[][2] = {
		{"name", match->name},
		{"port", match->port == NOT_KNOWN ? NULL : port},
		{"link_layer", layer[0] ? NULL : match->link_layer},
		{"driver", match->driver},
		{"board_id", match->board_id},
		{"pci", match->pci},
	};

	text_format(buffer, size, "%zu %sport%s", count, layer, plural(count));
	for (size_t i = 0; i < COUNT_OF(parts); i++) {
		if (parts[i][1]) {
			text_append(buffer, size, "%s%s %s", joint, parts[i][0], parts[i][1]);
			joint = " and ";
		}
	}
}
