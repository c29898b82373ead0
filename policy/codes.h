/*
 * One row for each finding code: its constant, then the members of struct code_info in their order.
 * The includer defines CODE. After a change, `make update-docs` writes docs/reference/findings.md anew.
 */

CODE(CODE_PORT_MISSING, "port-missing", SEVERITY_FAIL,
     CODE_NORMAL_AT_BOOT | CODE_AFTER_JOB | CODE_NO_LINK | CODE_MOVES_NO_BYTES,
     "Fewer ports match a rule than it needs, or a port [has vanished](hardware.md#ports-that-vanish) since "
     "the boot.",
     "The card fell off the bus, its driver did not load, or the rule does not fit this node.",
     "Check that the card is on the bus (lspci) and that its driver loaded (dmesg).",
     {"lspci | grep -i -E 'mellanox|infiniband|ethernet'", "ls /sys/class/infiniband",
      "dmesg | grep -i -E 'mlx|hfi|infiniband'"})
CODE(CODE_PORT_DOWN, "port-down", SEVERITY_FAIL,
     CODE_NORMAL_AT_BOOT | CODE_AFTER_JOB | CODE_NO_LINK | CODE_MOVES_NO_BYTES,
     "The link is down, and still is a quarter of a second later.",
     "A loose or dead cable, a disabled switch port, or on RoCE an interface that is down.",
     "Check the cable and the switch port; on RoCE, also the network interface.",
     {"ibstat DEVICE PORT", "rdma link show DEVICE/PORT", "mlxlink -d DEVICE"})
CODE(CODE_PORT_INIT, "port-init", SEVERITY_FAIL,
     CODE_NORMAL_AT_BOOT | CODE_AFTER_JOB | CODE_NO_LINK | CODE_MOVES_NO_BYTES,
     "The link is up, but no subnet manager has configured it.",
     "No subnet manager runs, or it has not swept this port yet.",
     "The link is up but not configured: check the subnet manager (sminfo).",
     {"sminfo -C DEVICE -P PORT", "ibstat DEVICE PORT"})
CODE(CODE_PORT_RATE, "port-rate", SEVERITY_FAIL, CODE_AFTER_JOB, "The rate is below the rule's.",
     "A worn cable, one of an older generation, or a switch port held to a lower speed.",
     "Reseat or replace the cable, and check the speeds that the switch port allows.",
     {"ibstat DEVICE PORT", "mlxlink -d DEVICE"})
CODE(CODE_PORT_WIDTH, "port-width", SEVERITY_FAIL, CODE_AFTER_JOB, "The link has fewer lanes than the rule's.",
     "A damaged or half-seated cable, or a switch port that is split.",
     "The link lost lanes: reseat or replace the cable.",
     {"iblinkinfo -C DEVICE -P PORT -D 0,PORT", "mlxlink -d DEVICE"})
CODE(CODE_PORT_MTU, "port-mtu", SEVERITY_FAIL, CODE_NORMAL_AT_BOOT, "The port does not carry the rule's `mtu`.",
     "The interface lost its jumbo frames, or the switch or the subnet manager has a lower limit.",
     "Raise the MTU of the network interface (RoCE) or in the subnet manager (InfiniBand).",
     {"ibv_devinfo -d DEVICE", "ip link show INTERFACE"})
CODE(CODE_MODULE, "module", SEVERITY_FAIL, CODE_NORMAL_AT_BOOT, "A required kernel module is not loaded.",
     "The module was not rebuilt for a new kernel, or nothing loads it at boot.",
     "Load the module with modprobe, and look in dmesg if that fails.",
     {"lsmod", "modprobe -v MODULE", "dkms status"})
CODE(CODE_GID, "gid", SEVERITY_FAIL, CODE_NORMAL_AT_BOOT, "The port has no GID, or none in the rule's `subnet`.",
     "The interface has no address yet, or one in another subnet or VLAN.",
     "Give the port's network interface its address (ip address).",
     {"ip address show INTERFACE", "ibv_devinfo -v -d DEVICE | grep GID"})
CODE(CODE_PKEY, "pkey", SEVERITY_FAIL, CODE_NORMAL_AT_BOOT,
     "The port is not in the rule's partition, or is only a limited member.",
     "A replaced card has a new GUID, which the subnet manager's partitions lack.",
     "Add the port's GUID to that partition in the subnet manager.",
     {"grep -v 0x0000 /sys/class/infiniband/DEVICE/ports/PORT/pkeys/*", "ibstat -p DEVICE"})
CODE(CODE_IPOIB, "ipoib", SEVERITY_FAIL, CODE_NORMAL_AT_BOOT,
     "The IPoIB interface is absent, down, or without an address.",
     "ib_ipoib is not loaded, or the interface's configuration did not apply.",
     "Load ib_ipoib, set the interface up and give it its address.",
     {"ip address show type ipoib", "lsmod | grep ib_ipoib"})
CODE(CODE_LINK_ERRORS, "link-errors", SEVERITY_FAIL, CODE_AFTER_JOB,
     "An [error counter](hardware.md#counters-and-flaps) grew too fast.",
     "A dirty, bent or ageing cable, or a failing transceiver.",
     "Clean, reseat or replace the cable. Then run fabric-check resume --repaired.",
     {"perfquery -C DEVICE -P PORT", "mlxlink -d DEVICE -c", "fabric-check history"})
CODE(CODE_LINK_FLAP, "link-flap", SEVERITY_FAIL, CODE_AFTER_JOB,
     "The link went down too often, or three times [under one job](rules.md#the-epilog).",
     "A loose cable, a transceiver that overheats, or a switch that keeps restarting.",
     "Replace the cable, or try another switch port. Then run fabric-check resume --repaired.",
     {"dmesg -T | grep -i link", "perfquery -C DEVICE -P PORT", "fabric-check history"})
CODE(CODE_VERBS_OPEN, "verbs-open", SEVERITY_FAIL, CODE_NORMAL_AT_BOOT | CODE_MOVES_NO_BYTES,
     "libibverbs does not list the device, or can't open it or make a queue pair.",
     "The provider library is missing or from another stack than the driver, or ib_uverbs is not loaded.",
     "Install the provider library that fits the kernel driver, load ib_uverbs, and try IBV_SHOW_WARNINGS=1 "
     "ibv_devinfo.",
     {"IBV_SHOW_WARNINGS=1 ibv_devinfo -d DEVICE", "ls /etc/libibverbs.d /dev/infiniband"})
CODE(CODE_VERBS_TRANSFER, "verbs-transfer", SEVERITY_FAIL, CODE_MOVES_NO_BYTES,
     "The loopback gave an error, wrong data or no completion, twice.",
     "The firmware is in an error state, PCIe or the IOMMU faults, or on RoCE the port can't reach itself.",
     "Look for the driver's errors in dmesg; reload it or reboot; then suspect the card.",
     {"dmesg -T | tail -n 50",
      "ibv_rc_pingpong -d DEVICE -i PORT -g 0 & sleep 1; ibv_rc_pingpong -d DEVICE -i PORT -g 0 localhost"})
CODE(CODE_DEVICE_ACCESS, "device-access", SEVERITY_FAIL, CODE_NORMAL_AT_BOOT,
     "The device file's mode keeps ordinary users out. A file given to a group, or with an access list, passes.",
     "A udev rule, or a script that hardens the node, changed the mode.",
     "Restore mode 0666 on the device file, and find the udev rule that changed it.",
     {"ls -l /dev/infiniband", "grep -r -E 'uverbs|infiniband' /etc/udev/rules.d /usr/lib/udev/rules.d"})
CODE(CODE_DEVICE_STUCK, "device-stuck", SEVERITY_FAIL, CODE_AFTER_JOB | CODE_MOVES_NO_BYTES,
     "An earlier probe has been blocked in the kernel for `checks.stuck_after`.",
     "The firmware has stopped answering, or the driver is deadlocked.",
     "The driver or the firmware hangs: save dmesg, then reboot the node.",
     {"ps -e -o pid,stat,wchan:30,cmd | grep ' D'", "dmesg -T | tail -n 50"})
CODE(CODE_UCX, "ucx", SEVERITY_FAIL, CODE_NORMAL_AT_BOOT,
     "A UCX build does not load, crashes, or moves no bytes over the port. Its own error is quoted.",
     "UCX was built for another verbs stack or without verbs, or a value in the policy does not suit it.",
     "Use a UCX built for the installed verbs stack, and check the policy's ucx and env values.",
     {"fabric-check check --fresh", "ucx_info -v", "ucx_info -d"})
CODE(CODE_DAPL, "dapl", SEVERITY_FAIL, CODE_NORMAL_AT_BOOT, "No entry of `dat.conf` fits a job port and opens.",
     "dat.conf names the cards of an earlier generation, or the provider library is not installed.",
     "Add an entry for this port to dat.conf, and install its provider library.",
     {"cat /etc/dat.conf /etc/rdma/dat.conf", "ibv_devices"})
CODE(CODE_PEER_TRANSFER, "peer-transfer", SEVERITY_FAIL,
     CODE_NORMAL_AT_BOOT | CODE_BETWEEN_NODES | CODE_MOVES_NO_BYTES,
     "Transfers between nodes fail. Only a node that is [blamed](blame.md#blame) is drained.",
     "A switch port with too small an MTU, a wrong VLAN or partition, or a cable that corrupts.",
     "Check the cable, and the switch port and its MTU.",
     {"fabric-check pairs --nodes NODE,HEALTHY_NODE  # on both", "mlxlink -d DEVICE -c"})
CODE(CODE_PEER_BANDWIDTH, "peer-bandwidth", SEVERITY_FAIL, CODE_BETWEEN_NODES,
     "The node is too slow with two partners that are both healthy.",
     "A link that retransmits, a narrow PCIe link, or a limit on the switch port.",
     "Check this node's cable, switch port and PCIe link.",
     {"fabric-check pairs --nodes NODE,HEALTHY_NODE  # on both", "fabric-check history",
      "lspci -vv -s ADDRESS | grep Lnk"})
CODE(CODE_SITE_CHECK, "site-check", SEVERITY_FAIL, CODE_NORMAL_AT_BOOT | CODE_AFTER_JOB,
     "One of the [site's own checks](../site-checks.md) ended with status 2, which has the check's own severity, "
     "or with 1, which is a warning.",
     "What the program's first line of output says.", "Run the check's program by hand on the node, as root.",
     {"fabric-check check", "fabric-check history"})
CODE(CODE_FIRMWARE, "firmware", SEVERITY_DRAIN, 0, "The firmware is not a version that the rule allows.",
     "A replaced card, or an update that missed this node or awaits its reboot.",
     "Update the card's firmware, or give the node a dated exception in the policy.",
     {"ibv_devinfo -d DEVICE | grep -E 'hca_id|fw_ver|board_id'", "fabric-check history"})
CODE(CODE_OFED, "ofed", SEVERITY_DRAIN, 0,
     "OFED is not a version that the policy allows, or the Mellanox driver is the kernel's own.",
     "An old image, or a new kernel that brought its own driver back.",
     "Install the fleet's OFED, or give the node a dated exception in the policy.",
     {"ofed_info -s", "modinfo -n mlx5_core"})
CODE(CODE_RDMA_CORE, "rdma-core", SEVERITY_DRAIN, 0, "rdma-core is not a version that the policy allows.",
     "An old image, or an update that replaced the vendor's packages.",
     "Install the fleet's rdma-core, or give the node a dated exception in the policy.",
     {"rpm -q rdma-core || dpkg-query -W libibverbs1", "fabric-check history"})
CODE(CODE_ROCE_QOS, "roce-qos", SEVERITY_DRAIN, CODE_NORMAL_AT_BOOT,
     "A RoCE port lacks the rule's [`pfc` or `trust`](../gpu.md#lossless-roce).",
     "The script that sets QoS did not run after a boot or a reload of the driver, or DCBX overrode it.",
     "Set PFC and the trust mode on the interface, with mlnx_qos or dcb, and make that last.",
     {"dcb pfc show dev INTERFACE", "dcb app show dev INTERFACE", "mlnx_qos -i INTERFACE"})
CODE(CODE_ROCE_ARP, "roce-arp", SEVERITY_WARN, CODE_NORMAL_AT_BOOT,
     "RoCE rails share a subnet, and [one answers ARP for another](../gpu.md#rails-in-one-subnet).",
     "The kernel's default settings, which let any interface answer for any of the host's addresses.",
     "Set arp_ignore=1, arp_announce=2, arp_filter=0 and rp_filter=2, or give each rail its own subnet.",
     {"sysctl -a -r 'ipv4.conf.*(arp_|rp_filter)'", "ip -4 address show", "ip rule show"})
CODE(CODE_GPUDIRECT, "gpudirect", SEVERITY_WARN, CODE_NORMAL_AT_BOOT,
     "[GPUDirect RDMA](../gpu.md) has neither peer memory nor dma-buf, or a GPU has no job port near it.",
     "nvidia_peermem was not rebuilt for a new kernel, or a card is in another slot or under another rule.",
     "Load nvidia_peermem, or use NVIDIA's open kernel module; give jobs a port on each GPU's PCIe switch.",
     {"modprobe -v nvidia_peermem", "nvidia-smi topo -m", "lspci -tv"})
CODE(CODE_GPUDIRECT_PATH, "gpudirect-path", SEVERITY_WARN, CODE_NEVER_DRAINS,
     "ACS or the IOMMU [stands between a GPU and its port](../gpu.md#gpudirect-rdma).",
     "The BIOS or the kernel turned on ACS and the IOMMU, which only a host of virtual machines needs.",
     "Unless the node hosts guests, boot with iommu=pt and turn ACS off on the PCIe switches.",
     {"lspci -vv -s BRIDGE | grep ACSCtl", "sort /sys/kernel/iommu_groups/*/type | uniq -c"})
CODE(CODE_PCIE, "pcie", SEVERITY_WARN, CODE_AFTER_JOB,
     "A [PCIe link](hardware.md#pcie) runs below what both its ends can do.",
     "A half-seated card or riser, or a BIOS setting that limits the slot.",
     "Reseat the card, and check the slot's settings in the BIOS.",
     {"lspci -vv -s ADDRESS | grep Lnk", "dmesg | grep -i 'pcie bandwidth'"})
CODE(CODE_MIXED_LINK_LAYERS, "mixed-link-layers", SEVERITY_WARN, 0, "The job's ports mix InfiniBand and Ethernet.",
     "A rule that is wide enough to match an Ethernet port too.",
     "Add link_layer to the rule's match, or give the other port use: health.", {"fabric-check check", "ibstat"})
CODE(CODE_STACK_MISMATCH, "stack-mismatch", SEVERITY_WARN, 0,
     "The [parts of the driver stack](hardware.md#a-stack-whose-parts-disagree) disagree.",
     "An update of the kernel or of packages replaced a part of OFED, or the node awaits a reboot.",
     "Reinstall the RDMA stack from one source, then reboot.",
     {"ofed_info -s", "modinfo -n mlx5_core ib_core", "cat /sys/module/mlx5_core/version"})
CODE(CODE_DAPL_STALE, "dapl-stale", SEVERITY_WARN, 0,
     "`dat.conf` has entries for absent hardware, or lines that libdat refuses.",
     "dat.conf is still the one that DAPL ships, or was written for earlier cards.",
     "Remove the entries for absent hardware from dat.conf.",
     {"cat /etc/dat.conf /etc/rdma/dat.conf", "ibv_devices"})
CODE(CODE_MEMLOCK, "memlock", SEVERITY_WARN, CODE_NEVER_DRAINS, "The job may lock too little memory.",
     "Slurm passed on the login node's low limit, or slurmd itself has one.",
     "Run ulimit -l unlimited before submitting, or set PropagateResourceLimitsExcept=MEMLOCK.",
     {"srun sh -c 'ulimit -l'", "systemctl show slurmd -p LimitMEMLOCK", "fabric-check doctor"})
CODE(CODE_USER_ENV, "user-env", SEVERITY_WARN, CODE_NEVER_DRAINS,
     "The user has set a variable to a port or a value that does not work on this node.",
     "A line in a shell profile, a module or a job script that was written for other hardware.",
     "Unset the variable to get the validated value.",
     {"env | grep -E '^(UCX|OMPI_MCA|I_MPI|FI|NCCL)_'", "srun fabric-check env"})
CODE(CODE_FABRIC_MISMATCH, "fabric-mismatch", SEVERITY_WARN, CODE_NEVER_DRAINS,
     "The job's nodes share no fabric, or no RDMA transport.",
     "A partition that spans two fabrics, or groups whose ucx.tls have nothing in common.",
     "Keep the job on one fabric, with a partition or a constraint.",
     {"fabric-check check --job-nodes HOSTLIST", "sinfo -o '%P %N %f'"})
CODE(CODE_RDMA_IDLE, "rdma-idle", SEVERITY_WARN, CODE_NEVER_DRAINS,
     "A job on several nodes [sent its traffic over IPoIB or TCP](reporting.md#what-the-epilog-notes), and none "
     "over "
     "RDMA.",
     "An MPI or NCCL built without verbs, a container without the devices, or a program that only knows sockets.",
     "Use a library that was built for RDMA, and unset any variable that chooses TCP.",
     {"fabric-check why JOB", "env | grep -E '^(UCX|OMPI_MCA|I_MPI|FI|NCCL)_'", "ucx_info -d"})
CODE(CODE_PEER_MTU, "peer-mtu", SEVERITY_WARN, CODE_BETWEEN_NODES,
     "The rule's `mtu` is above what UCX will use on this card, or the full check had to lower the MTU.",
     "Cards of two generations in one job, or a switch that drops large frames.",
     "Give the group an mtu that all its ports, switches and middleware carry.",
     {"srun -N2 fabric-check pairs", "ibv_devinfo -d DEVICE | grep mtu"})
CODE(CODE_PEER_PATH, "peer-path", SEVERITY_WARN, CODE_BETWEEN_NODES,
     "A pair is slow, and neither end can be blamed.", "A congested or degraded link between switches.",
     "Check the switches and the routes between the two nodes.",
     {"srun -w HOSTLIST fabric-check pairs --all", "ibtracert LID OTHER_LID"})
CODE(CODE_POLICY, "policy", SEVERITY_UNKNOWN, CODE_NEVER_DRAINS,
     "The policy is missing or broken, differs between the nodes of a full check, or others can change it or a "
     "library.",
     "A typing error, or a change that has not reached every node.",
     "Mend the policy, or the owner and mode of the path named; fabric-check doctor says how.",
     {"fabric-check policy lint", "clush -b -a sha256sum /etc/fabric-check/policy.yaml"})
CODE(CODE_NO_GROUP, "no-group", SEVERITY_UNKNOWN, 0, "The node is in no group.",
     "A new node, or one whose name in Slurm is not its host name.",
     "Add the node to a group; one with ports: [] suits nodes without a fabric.",
     {"fabric-check check --node NAME", "fabric-check policy lint"})
CODE(CODE_PROBE_TIMEOUT, "probe-timeout", SEVERITY_UNKNOWN, CODE_NEVER_DRAINS | CODE_AFTER_JOB,
     "A probe did not answer within its deadline.",
     "A node that is overloaded, a driver that begins to hang, or libraries on a slow file system.",
     "Look for a hung driver in dmesg. If the node is only slow, raise checks.deadline.",
     {"uptime", "dmesg -T | tail -n 50", "fabric-check check --fresh"})
CODE(CODE_PEER_ABSENT, "peer-absent", SEVERITY_UNKNOWN, CODE_NEVER_DRAINS,
     "A node did not join the full check, or dropped out of it.",
     "A prolog that started late, a firewall on checks.tcp_ports, munge, clocks that differ, or an address that "
     "does not resolve.",
     "Read why in the absent node's own message: in slurmd's log, or from pairs on standard error.",
     {"fabric-check doctor", "munge -n | ssh OTHER_NODE unmunge"})
CODE(CODE_SITE_CHECK_UNKNOWN, "site-check-unknown", SEVERITY_UNKNOWN, CODE_NEVER_DRAINS | CODE_AFTER_JOB,
     "One of the [site's own checks](../site-checks.md) gave no verdict.",
     "The program is absent, others can change it, or it crashed, met its deadline or ended with a status above 2.",
     "Run the check's program by hand on the node, as root. If it is only slow, raise checks.deadline.quick.",
     {"fabric-check check", "fabric-check doctor"})
CODE(CODE_INTERNAL, "internal", SEVERITY_UNKNOWN, CODE_NEVER_DRAINS | CODE_AFTER_JOB,
     "fabric-check lacked memory, file descriptors or rights, or one of its probes crashed.",
     "The node is out of memory or processes, or a cgroup denies the device.",
     "Check the node's memory and limits. If they are fine, report this as a bug.",
     {"free -m", "journalctl -t fabric-check", "fabric-check capture --anonymize"})
