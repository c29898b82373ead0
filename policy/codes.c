/* One row for each finding code. */
#include "policy/finding.h"

const struct code_info code_table[CODE_COUNT] = {
	[CODE_PORT_MISSING] = {"port-missing", SEVERITY_FAIL, CODE_NORMAL_AT_BOOT | CODE_AFTER_JOB,
			       "Check that the card is on the bus (lspci) and that its driver loaded (dmesg)."},
	[CODE_PORT_DOWN] = {"port-down", SEVERITY_FAIL, CODE_NORMAL_AT_BOOT | CODE_AFTER_JOB,
			    "Check the cable and the switch port; on RoCE, also the network interface."},
	[CODE_PORT_INIT] = {"port-init", SEVERITY_FAIL, CODE_NORMAL_AT_BOOT | CODE_AFTER_JOB,
			    "The link is up but not configured: check the subnet manager (sminfo)."},
	[CODE_PORT_RATE] = {"port-rate", SEVERITY_FAIL, CODE_AFTER_JOB,
			    "Reseat or replace the cable, and check the speeds that the switch port allows."},
	[CODE_PORT_WIDTH] = {"port-width", SEVERITY_FAIL, CODE_AFTER_JOB,
			     "The link lost lanes: reseat or replace the cable."},
	[CODE_PORT_MTU] = {"port-mtu", SEVERITY_FAIL, CODE_NORMAL_AT_BOOT,
			   "Raise the MTU of the network interface (RoCE) or in the subnet manager (InfiniBand)."},
	[CODE_MODULE] = {"module", SEVERITY_FAIL, CODE_NORMAL_AT_BOOT,
			 "Load the module with modprobe, and look in dmesg if that fails."},
	[CODE_GID] = {"gid", SEVERITY_FAIL, CODE_NORMAL_AT_BOOT,
		      "Give the port's network interface its address (ip address)."},
	[CODE_PKEY] = {"pkey", SEVERITY_FAIL, CODE_NORMAL_AT_BOOT,
		       "Add the port's GUID to that partition in the subnet manager."},
	[CODE_IPOIB] = {"ipoib", SEVERITY_FAIL, CODE_NORMAL_AT_BOOT,
			"Load ib_ipoib, set the interface up and give it its address."},
	[CODE_LINK_ERRORS] =
		{"link-errors", SEVERITY_FAIL, CODE_AFTER_JOB,
		 "Clean, reseat or replace the cable. The finding lapses ten minutes after the last growth."},
	[CODE_LINK_FLAP] = {"link-flap", SEVERITY_FAIL, CODE_AFTER_JOB,
			    "Replace the cable, or try another switch port. The finding lapses ten minutes after "
			    "the last flap."},
	[CODE_VERBS_OPEN] = {"verbs-open", SEVERITY_FAIL, CODE_NORMAL_AT_BOOT,
			     "Install the provider library that fits the kernel driver, load ib_uverbs, "
			     "and try IBV_SHOW_WARNINGS=1 ibv_devinfo."},
	[CODE_VERBS_TRANSFER] =
		{"verbs-transfer", SEVERITY_FAIL, 0,
		 "Look for the driver's errors in dmesg; reload it or reboot; then suspect the card."},
	[CODE_DEVICE_ACCESS] = {"device-access", SEVERITY_FAIL, CODE_NORMAL_AT_BOOT,
				"Restore mode 0666 on the device file, and find the udev rule that changed it."},
	[CODE_DEVICE_STUCK] = {"device-stuck", SEVERITY_FAIL, CODE_AFTER_JOB,
			       "The driver or the firmware hangs: save dmesg, then reboot the node."},
	[CODE_UCX] = {"ucx", SEVERITY_FAIL, CODE_NORMAL_AT_BOOT,
		      "Use a UCX built for the installed verbs stack, and check the policy's ucx and env values."},
	[CODE_DAPL] = {"dapl", SEVERITY_FAIL, CODE_NORMAL_AT_BOOT,
		       "Add an entry for this port to dat.conf, and install its provider library."},
	[CODE_PEER_TRANSFER] = {"peer-transfer", SEVERITY_FAIL, CODE_NORMAL_AT_BOOT | CODE_BETWEEN_NODES,
				"Check the cable, and the switch port and its MTU."},
	[CODE_PEER_BANDWIDTH] = {"peer-bandwidth", SEVERITY_FAIL, CODE_BETWEEN_NODES,
				 "Check this node's cable, switch port and PCIe link."},
	[CODE_FIRMWARE] = {"firmware", SEVERITY_DRAIN, 0,
			   "Update the card's firmware, or give the node a dated exception in the policy."},
	[CODE_OFED] = {"ofed", SEVERITY_DRAIN, 0,
		       "Install the fleet's OFED, or give the node a dated exception in the policy."},
	[CODE_RDMA_CORE] = {"rdma-core", SEVERITY_DRAIN, 0,
			    "Install the fleet's rdma-core, or give the node a dated exception in the policy."},
	[CODE_PCIE] = {"pcie", SEVERITY_WARN, CODE_AFTER_JOB,
		       "Reseat the card, and check the slot's settings in the BIOS."},
	[CODE_MIXED_LINK_LAYERS] = {"mixed-link-layers", SEVERITY_WARN, 0,
				    "Add link_layer to the rule's match, or give the other port use: health."},
	[CODE_STACK_MISMATCH] = {"stack-mismatch", SEVERITY_WARN, 0,
				 "Reinstall the RDMA stack from one source, then reboot."},
	[CODE_DAPL_STALE] = {"dapl-stale", SEVERITY_WARN, 0,
			     "Remove the entries for absent hardware from dat.conf."},
	[CODE_MEMLOCK] =
		{"memlock", SEVERITY_WARN, CODE_NEVER_DRAINS,
		 "Run ulimit -l unlimited before submitting, or set PropagateResourceLimitsExcept=MEMLOCK."},
	[CODE_USER_ENV] = {"user-env", SEVERITY_WARN, CODE_NEVER_DRAINS,
			   "Unset the variable to get the validated value."},
	[CODE_FABRIC_MISMATCH] = {"fabric-mismatch", SEVERITY_WARN, CODE_NEVER_DRAINS,
				  "Keep the job on one fabric, with a partition or a constraint."},
	[CODE_PEER_MTU] = {"peer-mtu", SEVERITY_WARN, CODE_BETWEEN_NODES,
			   "Give the group an mtu that all its ports, switches and middleware carry."},
	[CODE_PEER_PATH] = {"peer-path", SEVERITY_WARN, CODE_BETWEEN_NODES,
			    "Check the switches and the routes between the two nodes."},
	[CODE_POLICY] = {"policy", SEVERITY_UNKNOWN, CODE_NEVER_DRAINS,
			 "Mend the policy, or who can write to the path named; fabric-check doctor says how."},
	[CODE_NO_GROUP] = {"no-group", SEVERITY_UNKNOWN, 0,
			   "Add the node to a group; one with ports: [] suits nodes without a fabric."},
	[CODE_PROBE_TIMEOUT] =
		{"probe-timeout", SEVERITY_UNKNOWN, CODE_NEVER_DRAINS | CODE_AFTER_JOB,
		 "Look for a hung driver in dmesg. If the node is only slow, raise checks.deadline."},
	[CODE_PEER_ABSENT] = {"peer-absent", SEVERITY_UNKNOWN, CODE_NEVER_DRAINS,
			      "Check that the nodes reach each other on checks.tcp_ports."},
	[CODE_INTERNAL] = {"internal", SEVERITY_UNKNOWN, CODE_NEVER_DRAINS | CODE_AFTER_JOB,
			   "Check the node's memory and limits. If they are fine, report this as a bug."},
};

enum code code_named(const char *name)
{
	enum code code = 0;

	while (code < CODE_COUNT && !text_equal(code_table[code].name, name))
		code++;
	return code;
}
