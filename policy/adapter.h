/* What differs between families of adapters. Code elsewhere asks a row, and never compares a family's name. */
#pragma once

#include "policy/facts.h"

struct adapter {
	const char *family;	  /* "mlx5"; NULL in the row for all that are not listed */
	const char *drivers;	  /* the other names of the driver that owns its PCI function, between commas */
	const char *modules;	  /* a glob of those that a capture holds, where the family's name is not enough */
	const char *sub_function; /* how the parent of such a device is named */

	unsigned works_with; /* the kinds of probe, as bits, that are known to pass on a sound one */

	bool borrows_rate; /* it has no rate of its own, and spells its interface's speed as a rate and a width */
	bool has_nominal_rate;	    /* it may print 100 Gb/s and 4x whatever it has */
	bool guesses_ethernet_rate; /* it prints 40 Gb/s for a mode that the kernel does not know */
	const char *physical_drops; /* ethtool's count, where the driver also drops its carrier to be configured */
	const char *held_to_mtu_2048;	     /* the models that UCX holds to that, between commas */
	const char *faster_than_old_kernels; /* the models whose InfiniBand speed such a kernel prints as SDR */
	const char *management_boards;	     /* the board ids of cards that only serve NVSwitches */
	bool runs_at_mtu_4096;		     /* as a rule; others often run InfiniBand at 2048 */
	bool firmware_major_is_model;
	bool has_own_mads;     /* its management packets are not InfiniBand's */
	bool has_srd;	       /* in place of RC */
	bool shows_trust_mode; /* it trusts PCP exactly when its table of DCB applications has no DSCP */

	const char *ofed_module; /* the one that Mellanox's OFED replaces, together with the kernel's RDMA core */
	int first_ofed_without;	 /* the release that dropped it, or 0 */
	bool may_bring_uverbs;	 /* its vendor's suite has an ib_uverbs for the kernel's own core */

	bool is_foreign_to_ucx;	  /* its jobs use PSM or libfabric, so a failing UCX is no fault of the node */
	bool has_psm3;		  /* which is faster there than UCX */
	bool has_accelerated_ucx; /* dc, rc_x and ud_x */
	const char *psm2_names;	  /* a glob of the device names under which PSM2 finds it */
	const char *fi_provider, *fi_devices; /* where libfabric's is not verbs; the variable for its devices */
};

/* Ends with a row that has no family. Of two that are in OFED, the first is compared with it. */
extern const struct adapter adapters[];

/* Never NULL, and never judged from the device's name. */
const struct adapter *adapter_of(const struct device_facts *device);

/* "mlx5" for mlx5_core, "qib" for ib_qib, and so on; otherwise the driver, which may be empty. */
const char *device_family(const struct device_facts *device);

/* The vendor's tools call the second device of a card with several planes smiN. */
bool device_name_is_of_planes(const char *name);

/* The family of a device that has no card of its own. */
const char *software_family(bool is_iwarp);

/* `models` is a row's list, or NULL. */
bool device_is_among(const struct device_facts *device, const char *models);

/* The largest path MTU that UCX will choose on this device. */
int device_middleware_mtu_bytes(const struct device_facts *device);
