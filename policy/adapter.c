#include "policy/adapter.h"

#include "policy/match.h"
#include "util/text.h"

/* The loopback is what perftest does. UCX's makers test on Mellanox's cards, and our lab on rxe. */
enum { RC = 1 << KIND_LOOPBACK, RC_AND_UCX = RC | 1 << KIND_UCX };

/* With its Pro, and their virtual functions. */
#define CONNECTX_3 "MT4099,MT4100,MT4103,MT4104"
#define CONNECTX_8 "MT4131"

/* The driver that owns the PCI function is often the Ethernet half of the pair. */
const struct adapter adapters[] = {
	{"mlx5", "mlx5_core,mlx5_core.sf", "mlx*", .works_with = RC_AND_UCX, .sub_function = "mlx5_core.sf",
	 .shows_trust_mode = true, .runs_at_mtu_4096 = true, .firmware_major_is_model = true,
	 .ofed_module = "mlx5_core", .has_accelerated_ucx = true, .guesses_ethernet_rate = true,
	 .physical_drops = "link_down_events_phy", .faster_than_old_kernels = CONNECTX_8,
	 .management_boards = "MT_0000001121,NVD0000000079"},
	{"mlx4", "mlx4_core", "mlx*", .works_with = RC_AND_UCX, .firmware_major_is_model = true,
	 .ofed_module = "mlx4_core", .first_ofed_without = 5, .held_to_mtu_2048 = CONNECTX_3},
	{"mthca", .drivers = "ib_mthca", .works_with = RC},
	{"qib", "ib_qib", .works_with = RC, .is_foreign_to_ucx = true},
	/* FI_PROVIDER is a filter, not an order: a build has one or both, and they find their own units. */
	{"hfi1", .works_with = RC, .runs_at_mtu_4096 = true, .may_bring_uverbs = true, .is_foreign_to_ucx = true,
	 .psm2_names = "hfi1_[0-9]*", .has_own_mads = true, .fi_provider = "opx,psm2"},
	{"efa", .has_srd = true, .has_nominal_rate = true, .is_foreign_to_ucx = true, .fi_provider = "efa",
	 .fi_devices = "FI_EFA_IFACE"},
	{"usnic_verbs", .is_foreign_to_ucx = true},
	{"bnxt_re", "bnxt_en", .borrows_rate = true},
	{"irdma", "ice,i40e,idpf,iavf", .has_psm3 = true, .borrows_rate = true},
	{"qedr", .drivers = "qede"},
	{"cxgb4", .borrows_rate = true},
	{"rxe", .works_with = RC_AND_UCX, .borrows_rate = true},
	{"siw", .borrows_rate = true},
	{"hns3", .borrows_rate = true},
	{"erdma", .borrows_rate = true},
	{"mana", .borrows_rate = true},
	{"ionic", .borrows_rate = true},
	{"enic", .borrows_rate = true},
	{0},
};

bool device_is_among(const struct device_facts *device, const char *models)
{
	return models && text_list_holds(models, ',', device->hca_type);
}

const struct adapter *adapter_of(const struct device_facts *device)
{
	const struct adapter *row = adapters;
	const char *driver = device->driver;

	/* A partial capture has no link to the driver. */
	if (!driver[0] && text_starts(device->hca_type, "MT4"))
		driver = device_is_among(device, CONNECTX_3) ? "mlx4" : "mlx5";
	while (row->family && !text_equal(driver, row->family) &&
	       !(row->drivers && text_list_holds(row->drivers, ',', driver)))
		row++;
	return row;
}

const char *device_family(const struct device_facts *device)
{
	const char *family = adapter_of(device)->family;

	return family ? family : device->driver;
}

bool device_name_is_of_planes(const char *name)
{
	return glob_matches("smi[0-9]*", name) || glob_matches("*_smi*", name);
}

const char *software_family(bool is_iwarp)
{
	return is_iwarp ? "siw" : "rxe";
}

int device_middleware_mtu_bytes(const struct device_facts *device)
{
	/* UCX goes by the model alone. */
	for (const struct adapter *row = adapters; row->family; row++)
		if (device_is_among(device, row->held_to_mtu_2048))
			return 2048;
	return 4096;
}
