# shellcheck shell=bash disable=SC2034
# What a healthy guest looks like. Sourced inside guests, at boot and by the faults.

RAILS=(0 1)
RAIL_SUBNETS=(198.51.100 203.0.113)
JUMBO_MTU=9000
GOOD_FIRMWARE=20.31.1014
GOOD_OFED=5.8-3.0.7.0
POLICY=/etc/fabric-check/policy.yaml

# leaf_of NODE RAIL: its switch, as cables.csv has it.
leaf_of() {
	if [[ $1 == n[12] ]]; then echo "leaf$2a"; else echo "leaf$2b"; fi
}

# rail_device RAIL: its RDMA device, whatever the name is now.
rail_device() {
	local device

	for device in /sys/class/infiniband/*; do
		if [[ $(<"$device/parent") == "rail$1" ]]; then
			echo "${device##*/}"
		fi
	done
}

# set_firmware RAIL VERSION: Soft-RoCE has no firmware, so a file covers the empty fw_ver.
set_firmware() {
	local target
	target=/sys/class/infiniband/$(rail_device "$1")/fw_ver

	echo "$2" >"/run/lab/firmware$1"
	[[ $target -ef /run/lab/firmware$1 ]] || mount --bind "/run/lab/firmware$1" "$target"
}

# set_ofed VERSION: a stand-in for MLNX_OFED's ofed_info script.
set_ofed() {
	cat >/usr/bin/ofed_info <<-END
		#!/bin/sh
		if [ "X\$1" = X-s ]; then echo MLNX_OFED_LINUX-$1:; exit 0; fi
		if [ "X\$1" = X-n ]; then echo $1; exit 0; fi
		cat <<EOF
		MLNX_OFED_LINUX-$1 (OFED-${1%.*}):
		EOF
	END
	chmod 755 /usr/bin/ofed_info
}

# dat_entry NAME PROVIDER ARGUMENTS
dat_entry() {
	echo "ofa-v2-$1 u2.0 nonthreadsafe default $2.so.2 dapl.2.0 \"$3\" \"\""
}

write_dat_conf() {
	local rail

	for rail in "${RAILS[@]}"; do
		dat_entry "rxe$rail-1" libdaploscm "rxe$rail 1"
		dat_entry "rail$rail" libdaplofa "rail$rail 0"
	done >/etc/dat.conf
}

restore_policy() {
	install -D -m 644 /lab/guest/policy.yaml "$POLICY"
	install -m 644 /lab/guest/cables.csv "${POLICY%/*}"
}

install_product() {
	restore_policy
	[[ -f /lab/product.tar ]] || return 0
	tar -xf /lab/product.tar -C /usr/local --touch --no-same-owner --no-same-permissions
	echo optional /usr/local/lib/slurm/fabric_check.so >/etc/slurm/plugstack.conf
}

# slurmd learns only at start-up that a plugin has a prolog.
restart_slurmd() {
	local pid
	pid=$(</run/slurm/slurmd.pid)

	kill "$pid"
	while kill -0 "$pid" 2>/dev/null; do sleep 0.1; done
	slurmd </dev/null &>/dev/null
}
