#include "policy/facts.h"

#include "util/array.h"
#include "util/text.h"

const char *link_layer_name(enum link_layer link_layer)
{
	static const char *const names[] = {"unknown", "infiniband", "ethernet"};

	return names[link_layer];
}

const char *port_state_name(int state)
{
	static const char *const names[] = {"Nop", "Down", "Init", "Armed", "Active", "ActiveDefer"};

	return state >= 0 && (size_t)state < COUNT_OF(names) ? names[state] : "Unknown";
}

bool port_is_active(const struct port_facts *port)
{
	int state = port->link.state;

	/* iWARP says Init for a link that is up without an IPv4 address, as it is under a VLAN or with IPv6. */
	return port->link_known && (state == PORT_ACTIVE || state == PORT_ACTIVE_DEFER ||
				    (state == PORT_INIT && port->device.is_iwarp));
}

bool port_is_dead(const struct port_facts *port)
{
	return port->link_known && port->link.state != NOT_KNOWN && !port_is_active(port);
}

int port_mtu_bytes(const struct port_facts *port)
{
	bool verbs_answered = port->loopback.outcome != LOOPBACK_NOT_RUN && port->loopback.active_mtu_bytes > 0;

	if (verbs_answered)
		return port->loopback.active_mtu_bytes;
	return port->link_known ? port->link.mtu_bytes : NOT_KNOWN;
}

/* The parts that uct_ib_iface_set_path_mtu caps at 2048: ConnectX-3, its Pro, and their virtual functions. */
static bool is_connectx3(const struct device_facts *device)
{
	static const char *const types[] = {"MT4099", "MT4100", "MT4103", "MT4104"};

	for (size_t i = 0; i < COUNT_OF(types); i++)
		if (text_equal(device->hca_type, types[i]))
			return true;
	return false;
}

const char *device_family(const struct device_facts *device)
{
	/* The driver that owns the PCI function is often the Ethernet half of the pair. */
	static const struct {
		const char *driver, *family;
	} families[] = {
		{"mlx4_core", "mlx4"}, {"mlx5_core", "mlx5"},  {"mlx5_core.sf", "mlx5"}, {"ib_mthca", "mthca"},
		{"ib_qib", "qib"},     {"bnxt_en", "bnxt_re"}, {"ice", "irdma"},	 {"i40e", "irdma"},
		{"idpf", "irdma"},     {"qede", "qedr"},       {"iavf", "irdma"},
	};

	for (size_t i = 0; i < COUNT_OF(families); i++)
		if (text_equal(device->driver, families[i].driver))
			return families[i].family;
	/* A partial capture has no link to the driver. */
	if (!device->driver[0] && text_starts(device->hca_type, "MT4"))
		return is_connectx3(device) ? "mlx4" : "mlx5";
	return device->driver;
}

bool device_borrows_rate(const struct device_facts *device)
{
	return text_list_holds("irdma,bnxt_re,cxgb4,rxe,siw,hns3,erdma,mana,enic", ',', device_family(device));
}

int device_middleware_mtu_bytes(const struct device_facts *device)
{
	return is_connectx3(device) ? 2048 : 4096;
}

int proof_weight(enum proof_outcome outcome)
{
	return outcome == PROOF_FAILED ? PROOF_REFUSED + 1 : (int)outcome;
}
