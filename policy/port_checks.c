#include "policy/adapter.h"
#include "policy/address.h"
#include "policy/checks.h"
#include "policy/match.h"

void version_check(enum code code, const char *port, const char *fact, const struct texts *rule,
		   const char *version, bool major_is_family, struct findings *findings)
{
	const char *subject = port ? port : "the node";
	char expected[128];

	if (rule->count == 0)
		return;
	version_rule_describe(rule, expected, sizeof(expected));
	switch (text_equal(version, "none") ? VERSION_DIFFERS : version_judge(rule, version, major_is_family)) {
	case VERSION_FITS:
		break;
	case VERSION_DIFFERS:
		findings_add(findings, code, port, version, expected, "%s has %s %s, want %s%s", subject, fact,
			     version, expected,
			     version_is_newer(rule, version, major_is_family) ? ": " NEWER_THAN_RULE : "");
		break;
	case VERSION_UNREADABLE:
		findings_add_unknown(findings, code, port, fact, expected);
		break;
	case VERSION_OTHER_FAMILY:
		findings_add(findings, code, port, version, expected,
			     "%s has %s %s, and %s is for another card family", subject, fact, version, expected)
			->severity = SEVERITY_UNKNOWN;
		break;
	}
}

static void check_state(const struct port_facts *port, struct findings *findings)
{
	const struct link_facts *link = &port->link;
	/* On Ethernet no subnet manager is to blame. */
	bool is_trained =
		(link->state == PORT_INIT || link->state == PORT_ARMED) && port->link_layer != LINK_LAYER_ETHERNET;
	char observed[64];

	if (link->state == NOT_KNOWN) {
		findings_add_unknown(findings, CODE_PORT_DOWN, port->label, "state", "Active");
		return;
	}
	TEXT_COPY(observed, port_state_name(link->state));
	if (link->physical_state[0])
		TEXT_JOIN(observed, "/", link->physical_state);
	findings_add(findings, is_trained ? CODE_PORT_INIT : CODE_PORT_DOWN, port->label, observed, "Active",
		     "%s is %s, want Active", port->label, observed);
}

struct measure {
	enum code code;
	const char *name, *suffix, *unit;
	double scale;
};

static void check_at_least(const struct measure *measure, const struct port_facts *port, int value, int least,
			   struct findings *findings)
{
	char observed[32], expected[32];

	if (least == NOT_KNOWN || value >= least)
		return;
	TEXT_FORMAT(observed, "%g%s", value / measure->scale, measure->suffix);
	TEXT_FORMAT(expected, ">=%g%s", least / measure->scale, measure->suffix);
	if (value == NOT_KNOWN)
		findings_add_unknown(findings, measure->code, port->label, measure->name, expected);
	else
		findings_add(findings, measure->code, port->label, observed, expected, "%s has %s %s%s, want %s",
			     port->label, measure->name, observed, measure->unit, expected);
}

/* A nominal figure may meet a rule, but proves no fault. */
static int as_evidence(int value, bool is_nominal, int least)
{
	return is_nominal && value < least ? NOT_KNOWN : value;
}

static void check_rate_and_width(const struct port_rule *rule, const struct port_facts *port,
				 struct findings *findings)
{
	static const struct measure rate = {CODE_PORT_RATE, "rate", "", " Gb/s", 1000};
	static const struct measure width = {CODE_PORT_WIDTH, "width", "x", "", 1};
	const struct link_facts *link = &port->link;

	check_at_least(&rate, port, as_evidence(link->rate_mbps, link->rate_is_nominal, rule->rate_mbps),
		       rule->rate_mbps, findings);
	check_at_least(&width, port, as_evidence(link->lanes, link->width_is_nominal, rule->lanes), rule->lanes,
		       findings);
}

static void check_mtu(const struct port_rule *rule, const struct port_facts *port, struct findings *findings)
{
	static const struct measure mtu = {CODE_PORT_MTU, "MTU", "", "", 1};
	int cap = device_middleware_mtu_bytes(&port->device);
	char observed[16], expected[16];

	/* Where verbs did not answer, their own finding says why, or they were not run. */
	if (port_mtu_bytes(port) != NOT_KNOWN)
		check_at_least(&mtu, port, port_mtu_bytes(port), rule->mtu_bytes, findings);
	if (!rule_serves_jobs(rule) || rule->mtu_bytes <= cap)
		return;
	TEXT_FORMAT(observed, "%d", cap);
	TEXT_FORMAT(expected, "%d", rule->mtu_bytes);
	findings_add(findings, CODE_PEER_MTU, port->label, observed, expected,
		     "%s is held to a path MTU of %d by UCX, but its rule gives %d", port->label, cap,
		     rule->mtu_bytes);
}

static void check_firmware(const struct port_rule *rule, const struct port_facts *port, struct findings *findings)
{
	const struct device_facts *device = &port->device;

	for (size_t i = 0; i < rule->firmware.count; i++) {
		if (glob_matches(rule->firmware.items[i].board_id, device->board_id)) {
			version_check(CODE_FIRMWARE, port->label, "firmware", &rule->firmware.items[i].versions,
				      device->firmware, adapter_of(device)->firmware_major_is_model, findings);
			return;
		}
	}
	if (rule->firmware.count)
		findings_add(findings, CODE_FIRMWARE, port->label, device->firmware, "a rule for its board",
			     "%s is board '%s', for which the policy gives no firmware", port->label,
			     device->board_id)
			->severity = SEVERITY_UNKNOWN;
}

static void check_gid(const struct port_rule *rule, const struct port_facts *port, struct findings *findings)
{
	const struct gid_facts *gid = &port->link.gid;
	char expected[80] = "a GID";

	if (rule->subnet.text)
		TEXT_APPEND(expected, " in %s", rule->subnet.text);
	if (port->link.lacks_gid_table)
		findings_add(findings, CODE_GID, port->label, "none", expected,
			     "%s has no GID table, as in switchdev mode or with RoCE turned off", port->label);
	else if (gid->table_known && gid->index == NOT_KNOWN)
		findings_add(findings, CODE_GID, port->label, "none", expected, "%s lacks %s", port->label,
			     expected);
	else if (rule->subnet.text && (!gid->table_known || port->link_layer != LINK_LAYER_ETHERNET))
		findings_add_unknown(findings, CODE_GID, port->label, "RoCE addresses", expected);
}

static void check_pkey(const struct port_rule *rule, const struct port_facts *port, struct findings *findings)
{
	const struct pkey_facts *pkey = &port->link.pkey;
	char observed[16], expected[16];

	if (rule->pkey == NOT_KNOWN)
		return;
	TEXT_FORMAT(observed, "0x%04x", (unsigned)pkey->value);
	TEXT_FORMAT(expected, "0x%04x", (unsigned)rule->pkey);
	if (!pkey->table_known)
		findings_add_unknown(findings, CODE_PKEY, port->label, "partitions", expected);
	else if (pkey->index == NOT_KNOWN)
		findings_add(findings, CODE_PKEY, port->label, "absent", expected, "%s is not in partition %s",
			     port->label, expected);
	else if (rule->pkey & ~pkey->value & PKEY_FULL_MEMBER)
		findings_add(findings, CODE_PKEY, port->label, observed, expected,
			     "%s is only a limited member (%s), want %s", port->label, observed, expected);
}

static void check_ipoib(const struct port_rule *rule, const struct port_facts *port, struct findings *findings)
{
	static const char *const states[] = {
		[IPOIB_ABSENT] = "absent", [IPOIB_DOWN] = "down", [IPOIB_NO_ADDRESS] = "without an address"};
	enum ipoib_state state = port->link.ipoib;

	if (!rule->ipoib || state == IPOIB_READY)
		return;
	if (state == IPOIB_UNKNOWN)
		findings_add_unknown(findings, CODE_IPOIB, port->label, "IPoIB interface", "one that is up");
	else
		findings_add(findings, CODE_IPOIB, port->label, states[state], "up, with an address",
			     "%s has its IPoIB interface %s%s%s", port->label, port->link.netdev,
			     port->link.netdev[0] ? " " : "", states[state]);
}

static void describe_pcie(struct pcie_link link, char *buffer, size_t size)
{
	buffer[0] = '\0';
	if (link.speed_mts != NOT_KNOWN)
		text_format(buffer, size, "%g GT/s", link.speed_mts / 1000.0);
	if (link.lanes != NOT_KNOWN)
		text_append(buffer, size, "%sx%d", buffer[0] ? " " : "", link.lanes);
}

static void check_pcie(const struct port_facts *port, struct findings *findings)
{
	const struct pcie_facts *pcie = &port->device.pcie;
	char observed[32], expected[32];

	if (!pcie->lower_end[0])
		return;
	describe_pcie(pcie->link, observed, sizeof(observed));
	describe_pcie(pcie->best, expected, sizeof(expected));
	findings_add(findings, CODE_PCIE, port->label, observed, expected,
		     "%s has PCIe %s on the link above %s, whose ends can do %s", port->label, observed,
		     pcie->lower_end, expected);
}

static void check_access(const struct port_rule *rule, const struct port_facts *port, struct findings *findings)
{
	const struct device_facts *device = &port->device;
	char mode[16];

	TEXT_FORMAT(mode, "%04o", device->closed_mode);
	/* Storage's ports are the kernel's, and a site may well keep users off them. */
	if (rule_serves_jobs(rule) && device->closed_file[0])
		findings_add(findings, CODE_DEVICE_ACCESS, port->label, mode, "open to users",
			     "%s is closed to users: %s has mode %s", port->label, device->closed_file, mode);
}

void port_check(const struct port_rule *rule, const struct port_facts *port, struct findings *findings)
{
	if (match_is_in_doubt(rule, port)) {
		findings_add(findings, CODE_INTERNAL, port->label, "not known", "readable product data",
			     "%s may serve an NVSwitch: its product data could not be read, which takes root",
			     port->label);
		return;
	}
	if (port->link_known && !port_is_active(port)) {
		check_state(port, findings);
		return;
	}
	if (port->link_known) {
		check_rate_and_width(rule, port, findings);
		check_mtu(rule, port, findings);
		check_firmware(rule, port, findings);
		check_gid(rule, port, findings);
		check_pkey(rule, port, findings);
		check_ipoib(rule, port, findings);
		check_access(rule, port, findings);
		probes_check(SCOPE_DEVICE, port->probes, port, findings);
		check_pcie(port, findings);
	}
	attempt_check(&port->attempt, port->label, findings);
	probes_check(SCOPE_PORT, port->probes, port, findings);
}
