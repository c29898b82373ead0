# shellcheck shell=bash
# The faults. The host reads the table; a guest runs break_NAME or mend_NAME,
# with $node and $rail set and with _ for - in the name.
# shellcheck disable=SC2154

# Name, what it affects (a node, one of its rails, or that rail's switch), description.
FAULTS="\
port-down    rail    the port is Down/Disabled
port-flap    rail    the port goes down and comes back five times
port-mtu     rail    the port's MTU is 2048 where its peers' is 4096
loopback     rail    the port is Active, but nothing reaches it, even from itself
rename       rail    the device is called qib0 or qib1
iwarp        rail    sysfs calls the device an iWARP adapter
firmware     rail    the firmware is old
device-mode  rail    only root can open the device file
jumbo-drop   switch  the switch port drops frames over 1500 bytes
slow-link    switch  the switch port carries 10 Mb/s towards the node
crawl        switch  the switch port carries 1 Mb/s towards the node
uplink-down  switch  the uplink of the node's leaf is down
provider     node    libibverbs cannot find the provider for its devices
probe-hang   node    whatever uses libibverbs hangs until it is killed
probe-crash  node    whatever uses libibverbs crashes
probe-stuck  node    whatever uses libibverbs hangs in state D and cannot be killed
ofed         node    the OFED release is old
ucx-hang     node    the policy lacks the setting without which UCX hangs
dat-conf     node    dat.conf starts with an entry for an absent mlx4_0
memlock      node    the memlock limit is 64 KiB; on head, that of whoever submits"

list_faults() {
	echo "$FAULTS"
}

rail_state_is() {
	[[ $(<"/sys/class/infiniband/$(rail_device "$rail")/ports/1/state") == *"$1" ]]
}

# Soft-RoCE follows its link a moment later.
set_link() { # up|down STATE
	ip link set "rail$rail" "$1"
	until rail_state_is "$2"; do sleep 0.1; done
}

break_port_down() { set_link down DOWN; }
mend_port_down() { set_link up ACTIVE; }

break_port_flap() {
	for _ in {1..5}; do
		break_port_down
		mend_port_down
	done
}
mend_port_flap() { :; } # a counter cannot be wound back

break_port_mtu() { ip link set "rail$rail" mtu 2200; }
mend_port_mtu() { ip link set "rail$rail" mtu "$JUMBO_MTU"; }

# Packets for the port's own address leave by the wire, for an adapter that is not there.
break_loopback() {
	local address=${RAIL_SUBNETS[rail]}.${node#n}

	ip route delete local "$address" dev "rail$rail" table local
	ip neighbour replace "$address" dev "rail$rail" lladdr 52:54:00:ff:ff:ff
}
mend_loopback() {
	local address=${RAIL_SUBNETS[rail]}.${node#n}

	ip neighbour flush to "$address" nud permanent
	ip route replace local "$address" dev "rail$rail" table local proto kernel src "$address"
}

rename_device() {
	local old
	old=$(rail_device "$rail")

	umount "/sys/class/infiniband/$old/fw_ver"
	rdma dev set "$old" name "$1"
	set_firmware "$rail" "$(<"/run/lab/firmware$rail")"
}
break_rename() { rename_device "qib$rail"; }
mend_rename() { rename_device "rxe$rail"; }

node_type_file() { echo "/sys/class/infiniband/$(rail_device "$rail")/node_type"; }
break_iwarp() {
	echo "4: RNIC" >/run/lab/rnic
	mount --bind /run/lab/rnic "$(node_type_file)"
}
mend_iwarp() { umount "$(node_type_file)"; }

break_firmware() { set_firmware "$rail" 20.28.1002; }
mend_firmware() { set_firmware "$rail" "$GOOD_FIRMWARE"; }

break_device_mode() { chmod 600 "/dev/infiniband/uverbs$rail"; }
mend_device_mode() { chmod 666 "/dev/infiniband/uverbs$rail"; }

break_jumbo_drop() { ip link set "$node-rail$rail" mtu 1500; }
mend_jumbo_drop() { ip link set "$node-rail$rail" mtu "$JUMBO_MTU"; }

break_slow_link() { tc qdisc add dev "$node-rail$rail" root netem rate 10mbit; }
mend_slow_link() { tc qdisc delete dev "$node-rail$rail" root; }

break_crawl() { tc qdisc add dev "$node-rail$rail" root netem rate 1mbit; }
mend_crawl() { mend_slow_link; }

break_uplink_down() { ip link set "$(leaf_of "$node" "$rail")-up" down; }
mend_uplink_down() { ip link set "$(leaf_of "$node" "$rail")-up" up; }

break_provider() { mv /etc/libibverbs.d/rxe.driver /run/lab/; }
mend_provider() { mv /run/lab/rxe.driver /etc/libibverbs.d/; }

# libibverbs loads every provider that it is told of: here, a FIFO with no writer.
provider_file() { # PATH_PREFIX
	local real=(/usr/lib/*/libibverbs/librxe-rdmav*.so)

	echo "$1-${real[0]##*-}"
}
break_probe_hang() {
	mkfifo "$(provider_file /run/lab/libhang)"
	echo driver /run/lab/libhang >/etc/libibverbs.d/hang.driver
}
mend_probe_hang() {
	local fifo
	fifo=$(provider_file /run/lab/libhang)

	rm /etc/libibverbs.d/hang.driver
	# Being a writer for a moment releases whoever still waits.
	# shellcheck disable=SC2094
	rm "$fifo" 3<>"$fifo"
}

# Here the provider is cut short, so loading it is a bus error.
break_probe_crash() {
	head -c 8192 /usr/lib/*/libibverbs/librxe-rdmav*.so >"$(provider_file /run/lab/libcrash)"
	echo driver /run/lab/libcrash >/etc/libibverbs.d/crash.driver
}
mend_probe_crash() { rm /etc/libibverbs.d/crash.driver; }

# Here the provider is on a suspended disk. Looking it up waits for I/O
# uninterruptibly, as a call into a wedged driver does.
stuck_disk() { DM_DISABLE_UDEV=1 dmsetup "$@"; }
break_probe_stuck() {
	modprobe -a loop dm_mod
	mke2fs -qF -t ext2 /run/lab/stuck.img 1M >/dev/null
	stuck_disk create stuck --table "0 2048 linear $(losetup --find --show /run/lab/stuck.img) 0"
	mkdir -p /run/lab/stuck
	mount -t ext4 -o ro,inode_readahead_blks=0 /dev/mapper/stuck /run/lab/stuck
	stuck_disk suspend --nolockfs stuck
	echo driver /run/lab/stuck/libstuck >/etc/libibverbs.d/stuck.driver
}
mend_probe_stuck() {
	rm /etc/libibverbs.d/stuck.driver
	stuck_disk resume stuck
	umount --lazy /run/lab/stuck
	stuck_disk remove --retry stuck
	losetup --detach-all
}

break_ofed() { set_ofed 4.9-7.1.0.0; }
mend_ofed() { set_ofed "$GOOD_OFED"; }

break_ucx_hang() { sed -i 's/ UCX_UD_ETH/ #UCX_UD_ETH/' "$POLICY"; }
mend_ucx_hang() { sed -i 's/ #UCX_UD_ETH/ UCX_UD_ETH/' "$POLICY"; }

break_dat_conf() { sed -i "1i $(dat_entry mlx4_0-1 libdaploscm 'mlx4_0 1')" /etc/dat.conf; }
mend_dat_conf() { write_dat_conf; }

# Commands inherit from process 1, and jobs from slurmd.
set_memlock() {
	if [[ $node == head ]]; then
		prlimit --pid 1 --memlock="$1:"
	else
		prlimit --pid "$(</run/slurm/slurmd.pid)" --memlock="$1"
	fi
}
break_memlock() { set_memlock 65536; }
mend_memlock() { set_memlock unlimited; }
