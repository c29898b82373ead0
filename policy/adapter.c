#include "policy/adapter.h"

#include "util/array.h"
#include "util/text.h"

/* The driver that owns the PCI function is often the Ethernet half of the pair. */
static const struct adapter adapters[] = {
	{"mlx4", "mlx4_core", .firmware_major_is_model = true},
	{"mlx5", "mlx5_core,mlx5_core.sf", .firmware_major_is_model = true},
	{"mthca", .drivers = "ib_mthca"},
	{"qib", "ib_qib", .is_foreign_to_ucx = true},
	{"hfi1", .is_foreign_to_ucx = true},
	{"efa", .is_foreign_to_ucx = true},
	{"usnic_verbs", .is_foreign_to_ucx = true},
	{"bnxt_re", "bnxt_en", .borrows_rate = true},
	{"irdma", "ice,i40e,idpf,iavf", .borrows_rate = true},
	{"qedr", .drivers = "qede"},
	{"cxgb4", .borrows_rate = true},
	{"rxe", .borrows_rate = true},
	{"siw", .borrows_rate = true},
	{"hns3", .borrows_rate = true},
	{"erdma", .borrows_rate = true},
	{"mana", .borrows_rate = true},
	{"enic", .borrows_rate = true},
};

/* The parts that uct_ib_iface_set_path_mtu caps at 2048: ConnectX-3, its Pro, and their virtual functions. */
static bool is_connectx3(const struct device_facts *device)
{
	return text_list_holds("MT4099,MT4100,MT4103,MT4104", ',', device->hca_type);
}

const struct adapter *adapter_of(const struct device_facts *device)
{
	static const struct adapter unlisted = {0};
	const char *driver = device->driver;

	/* A partial capture has no link to the driver. */
	if (!driver[0] && text_starts(device->hca_type, "MT4"))
		driver = is_connectx3(device) ? "mlx4" : "mlx5";
	for (const struct adapter *row = adapters; row < adapters + COUNT_OF(adapters); row++)
		if (text_equal(driver, row->family) || (row->drivers && text_list_holds(row->drivers, ',', driver)))
			return row;
	return &unlisted;
}

const char *device_family(const struct device_facts *device)
{
	const char *family = adapter_of(device)->family;

	return family ? family : device->driver;
}

int device_middleware_mtu_bytes(const struct device_facts *device)
{
	return is_connectx3(device) ? 2048 : 4096;
}
