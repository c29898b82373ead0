# shellcheck shell=bash
# Writes sysfs trees for --sysroot, spelled as Linux spells a ConnectX-6.
#
# Every function takes the tree's root first. Files are replaced by a rename, so
# a check that runs meanwhile reads the old value or the new one.

FAKE_FIRMWARE=20.31.1014
FAKE_BOARD=MT_0000000223

fake_write() {
	mkdir -p "${1%/*}"
	printf '%s\n' "$2" >"$1.new"
	mv -f "$1.new" "$1"
}

# fake_device ROOT NAME [PCI_ADDRESS] [LINK_LAYER]: a card with one active port.
# The default address follows the name's number: mlx5_1 is 0000:11:00.0.
fake_device() {
	local root=$1 name=$2 link_layer=${4:-InfiniBand}
	local number=${name##*[!0-9]}
	local address=${3:-$(printf '0000:%02x:00.0' $((16 + 10#${number:-0})))}
	local pci_path=devices/pci0000:00/$address
	local pci=$root/sys/$pci_path
	local device=$pci/infiniband/$name

	mkdir -p "$device" "$root/sys/class/infiniband" "$root/sys/module/mlx5_core" \
		"$root/sys/bus/pci/drivers/mlx5_core"
	ln -sfn "../../$pci_path/infiniband/$name" "$root/sys/class/infiniband/$name"
	ln -sfn "../../../$address" "$device/device"
	ln -sfn ../../../bus/pci/drivers/mlx5_core "$pci/driver"
	ln -sfn ../../../bus/pci "$pci/subsystem"

	echo 0x15b3 >"$pci/vendor"
	echo 0x101b >"$pci/device"
	echo '16.0 GT/s PCIe' | tee "$pci/max_link_speed" >"$pci/current_link_speed"
	echo 16 | tee "$pci/max_link_width" >"$pci/current_link_width"

	echo "$FAKE_FIRMWARE" >"$device/fw_ver"
	echo "$FAKE_BOARD" >"$device/board_id"
	echo MT4123 >"$device/hca_type"
	echo '1: CA' >"$device/node_type"
	printf '0c42:a103:0000:%04x\n' $((10#${number:-0})) >"$device/node_guid"
	fake_port "$root" "$name" 1 "$link_layer"
}

# fake_port ROOT DEVICE NUMBER [LINK_LAYER]: an active 200 Gb/s port.
fake_port() {
	local port=$1/sys/class/infiniband/$2/ports/$3 link_layer=${4:-InfiniBand}

	mkdir -p "$port/gids" "$port/pkeys"
	echo "$link_layer" >"$port/link_layer"
	echo fe80:0000:0000:0000:0c42:a103:0000:0001 >"$port/gids/0"
	echo 0xffff >"$port/pkeys/0"
	fake_port_state "$1" "$2:$3" active
}

# fake_port_state ROOT DEVICE:PORT active|init|down|hung
# A hung port's state is a FIFO: reading it blocks, as on wedged firmware.
fake_port_state() {
	local port=$1/sys/class/infiniband/${2%:*}/ports/${2#*:}
	local state phys_state='5: LinkUp' rate='200 Gb/sec (4X HDR)' lid=0xffff

	case $3 in
	active) state='4: ACTIVE' lid=0x3a4 ;;
	init) state='2: INIT' ;;
	down) state='1: DOWN' phys_state='2: Polling' rate='10 Gb/sec (4X SDR)' ;;
	hung)
		mkfifo "$port/state.new"
		mv -f "$port/state.new" "$port/state"
		return
		;;
	*)
		echo "fake_port_state: unknown state '$3'" >&2
		return 1
		;;
	esac
	[[ $(<"$port/link_layer") == InfiniBand ]] || lid=0x0
	fake_write "$port/lid" "$lid"
	fake_write "$port/rate" "$rate"
	fake_write "$port/phys_state" "$phys_state"
	fake_write "$port/state" "$state"
}

# fake_port_rate ROOT DEVICE:PORT '100 Gb/sec (2X HDR)'
fake_port_rate() {
	fake_write "$1/sys/class/infiniband/${2%:*}/ports/${2#*:}/rate" "$3"
}

# fake_firmware ROOT DEVICE VERSION
fake_firmware() {
	fake_write "$1/sys/class/infiniband/$2/fw_ver" "$3"
}

# fake_uptime ROOT SECONDS
fake_uptime() {
	fake_write "$1/proc/uptime" "$2.00 $2.00"
}

# fake_adapter ROOT DEVICE DRIVER HCA_TYPE: makes the card another model, such as mlx4_core MT4099.
fake_adapter() {
	mkdir -p "$1/sys/bus/pci/drivers/$3"
	ln -sfn "../../../bus/pci/drivers/$3" "$1/sys/class/infiniband/$2/device/driver"
	fake_write "$1/sys/class/infiniband/$2/hca_type" "$4"
}

# fake_ipoib ROOT NETDEV up|down: an interface on the GUID that all fake ports have.
fake_ipoib() {
	fake_write "$1/sys/class/net/$2/address" 80:00:00:48:fe:80:00:00:00:00:00:00:0c:42:a1:03:00:00:00:01
	fake_write "$1/sys/class/net/$2/operstate" "$3"
}

# fake_dat_conf ROOT [NAME PROVIDER ADAPTER]...: as in ofa-v2-mlx4_0-1 oscm 'mlx4_0 1'.
fake_dat_conf() {
	fake_write "$1/etc/dat.conf" \
		"$(printf '%s u2.0 nonthreadsafe default libdapl%s.so.2 dapl.2.0 "%s" ""\n' "${@:2}")"
}

# The first entries of the file that DAPL ships.
fake_stock_dat_conf() {
	fake_dat_conf "$1" ofa-v2-mlx4_0-1 oscm 'mlx4_0 1' ofa-v2-mlx4_0-2 oscm 'mlx4_0 2' \
		ofa-v2-ib0 ofa 'ib0 0' ofa-v2-ib1 ofa 'ib1 0' ofa-v2-mthca0-1 oscm 'mthca0 1'
}

# fake_files FOLDER FILE=CONTENT...
fake_files() {
	local pair

	for pair in "${@:2}"; do
		fake_write "$1/${pair%%=*}" "${pair#*=}"
	done
}

# fake_driver ROOT DEVICE DRIVER: another vendor's card, without the files that only Mellanox's have.
fake_driver() {
	local device=$1/sys/class/infiniband/$2

	mkdir -p "$1/sys/bus/pci/drivers/$3"
	ln -sfn "../../../bus/pci/drivers/$3" "$device/device/driver"
	rm -f "$device/board_id" "$device/hca_type"
}

# fake_gids ROOT DEVICE:PORT NETDEV MTU ADDRESS...: each address as RoCE v1 and then as v2.
fake_gids() {
	local port=$1/sys/class/infiniband/${2%:*}/ports/${2#*:} index=0 address type

	for address in "${@:5}"; do
		for type in 'IB/RoCE v1' 'RoCE v2'; do
			fake_files "$port" "gids/$index=$address" "gid_attrs/types/$index=$type" "gid_attrs/ndevs/$index=$3"
			index=$((index + 1))
		done
	done
	fake_write "$1/sys/class/net/$3/mtu" "$4"
}

# fake_bridges ROOT DEVICE ADDRESS...: moves a card below these bridges, the root port first.
fake_bridges() {
	local card way=devices/pci0000:00 up=../../.. bridge

	card=$(realpath "$1/sys/class/infiniband/$2/device")
	for bridge in "${@:3}"; do
		way+=/$bridge up+=/..
		fake_write "$1/sys/$way/vendor" 0x8086
		cp "$card"/{current,max}_link_{speed,width} "$1/sys/$way"
	done
	ln -sfn "$up/bus/pci/drivers/$(basename "$(readlink "$card/driver")")" "$card/driver"
	ln -sfn "$up/bus/pci" "$card/subsystem"
	mv "$card" "$1/sys/$way"
	ln -sfn "../../$way/${card##*/}/infiniband/$2" "$1/sys/class/infiniband/$2"
}

# fake_pcie FOLDER current|max SPEED WIDTH
fake_pcie() {
	fake_files "$1" "$2_link_speed=$3" "$2_link_width=$4"
}

# fake_module ROOT NAME TAINT [VERSION]: a loaded module. TAINT is OE for one from outside the kernel's tree.
fake_module() {
	fake_files "$1/sys/module/$2" initstate=live "taint=$3"
	rm -f "$1/sys/module/$2/version"
	[[ -z ${4:-} ]] || fake_write "$1/sys/module/$2/version" "$4"
}

# fake_ofed ROOT MLNX_OFED_LINUX-5.8-4.1.5.0
fake_ofed() {
	fake_write "$1/usr/bin/ofed_info" "echo '$2:'"
}
