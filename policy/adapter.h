/* What differs between families of adapters. Code elsewhere asks a row, and never compares a family's name. */
#pragma once

#include "policy/facts.h"

struct adapter {
	const char *family;  /* "mlx5"; NULL in the row for all that are not listed */
	const char *drivers; /* the other names of the driver that owns its PCI function, between commas */
	bool borrows_rate;   /* it has no rate of its own, and spells its interface's speed as a rate and a width */
	bool firmware_major_is_model;
	bool is_foreign_to_ucx; /* its jobs use PSM or libfabric, so a failing UCX is no fault of the node */
};

/* Never NULL, and never judged from the device's name. */
const struct adapter *adapter_of(const struct device_facts *device);

/* "mlx5" for mlx5_core, "qib" for ib_qib, and so on; otherwise the driver, which may be empty. */
const char *device_family(const struct device_facts *device);

/* The largest path MTU that UCX will choose on this device. */
int device_middleware_mtu_bytes(const struct device_facts *device);
