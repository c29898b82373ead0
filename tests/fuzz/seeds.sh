# shellcheck shell=bash
# prepare_TARGET fills ./seeds and ./dictionary, and makes whatever else the target reads. The caller sets $repository.
# shellcheck disable=SC2034,SC2154

# shellcheck source=tests/fake-sysfs.sh
source "$repository/tests/fake-sysfs.sh"

# For a short run: a second or two each.
declare -A RUNS=([agent]=4000 [cables]=6000 [capture]=500 [channel]=5000 [coordinator]=1200 [dat_conf]=15000 [hosts]=8000
	[logs]=2000 [nhc]=3000 [policy]=3000 [records]=600 [result]=8000 [sysfs]=1200 [version]=15000)

# seed LINE...
seed() {
	seed_count=$((${seed_count:-0} + 1))
	printf '%s\n' "$@" >"seeds/$seed_count"
}

# learn FILE...: the words that a parser looks for are the short strings in its source.
learn() {
	(cd "$repository" && grep -hv '^#include' "$@") | grep -oE '"([^"\\]|\\.)*"' | tr '|' '\n' |
		sed -nE 's/^"?([^"\\%]{1,24})"?$/"\1"/p' | sort -u >>dictionary
}

# ./tree: a node with InfiniBand behind a PCIe switch, RoCE, Omni-Path, and OFED.
make_tree() {
	local class=tree/sys/class/infiniband

	fake_device tree mlx5_0
	fake_bridges tree mlx5_0 0000:00:01.0 0000:01:00.0 0000:02:00.0
	fake_files $class/mlx5_0/ports/1 pkeys/1=0x8001 counters/link_downed=0 counters/symbol_error=7
	fake_ipoib tree ib0 up
	fake_device tree mlx5_1 '' Ethernet
	fake_gids tree mlx5_1:1 eth0 9000 0000:0000:0000:0000:0000:ffff:0a14:0001
	fake_files tree/sys/class/net/eth0 speed=200000 carrier_changes=2
	fake_files tree/sys/class/net/ib0 flags=0x1043 pkey=0x8001
	fake_device tree hfi1_2 0000:12:00.2
	fake_driver tree hfi1_2 hfi1
	fake_files tree/sys/class/infiniband_verbs uverbs0/ibdev=mlx5_0 abi_version=6
	fake_files tree proc/sys/kernel/osrelease=6.1 lib/modules/6.1/modules.builtin=kernel/ib-umad.ko \
		'etc/openmpi-mca-params.conf=btl = self'
	fake_module tree mlx5_core OE 5.8-4.1.5
	fake_module tree ib_core OE
	fake_ofed tree MLNX_OFED_LINUX-5.8-4.1.5.0
	fake_files tree usr/lib64/{libibverbs.so.1.14.44.0,libpsm2.so.2}=ELF sys/class/infiniband/hfi1_2/device/vpd=none
	ln -s libibverbs.so.1.14.44.0 tree/usr/lib64/libibverbs.so.1
	fake_uptime tree 1000
}

# These take their input as choices, and need no seed.
prepare_capture() { :; }
prepare_channel() { :; }
prepare_agent() { :; }

# Seven nodes on two rails, of which the second has each trait in turn; and then all of them.
prepare_coordinator() {
	local trait

	for trait in {1..7}; do
		printf '\5\0\1\0\0\1%b\0' "\\0$trait" >"seeds/one-$trait"
		printf '%b' '\05\0\01' "\\01\\0$trait\\0"{,,,,,,} >"seeds/all-$trait"
	done
}

prepare_cables() {
	seed 'node,port,switch,switch_port,switch_id,serial' 'cn1,mlx5_0:1,"leaf, 7",12,0x1,S1' '# remark' '"cn[1-4],io1",,leaf8,,,'
	seed '{"lldp":[{"interface":[{"name":"eth0","chassis":[{"id":[{"type":"mac","value":"02:00"}],"name":[{"value":"leaf"}],' \
		'"capability":[{"type":"Bridge","enabled":true}]}],"port":[{"id":[{"type":"mac","value":"02:01"}],"descr":[{"value":"swp1"}]}]}]}]}'
	seed '{"format":1,"ports":[{"port":"mlx5_0:1","pci":"0000:10:00.0","hardware_address":"0x0c42a10300000001","lid":7,' \
		'"gid":"fe80::1","ip":"10.0.0.1","switch":"leaf","switch_port":"1","source":"mad","learnt":1772395000}]}'
	learn probe/cable/{map,lldp}.c record/cables.c
}

prepare_dat_conf() {
	fake_stock_dat_conf .
	mv etc/dat.conf seeds
	seed '# remark' 'a k1.2 threadsafe nondefault "lib\"x" v.1.0 "" "" # more' \
		'b u2.0 threadsafe default libdaplcma.so d.1.2 "10.20.0.1 0x1" ""'
	learn policy/dat_conf.c
}

prepare_hosts() {
	seed 'cn[001-064,100],io1 login'
	seed 'r[1-3]n[08-11]'
}

prepare_logs() {
	cat "$repository"/tests/logs/*.txt | csplit -s -n 3 -f seeds/ - '/^== /' '{*}'
	learn probe/logs/{families,prefix}.c
}

prepare_nhc() {
	seed '* || check_hw_ib 100' '{cn[01-08]} || check_hw_ib 200 mlx5_0:1 # fast' '* || check_fs_mount /' \
		'cn0[1-4] || check_file_contents /sys/class/infiniband/mlx5_0/fw_ver "20.31.1014"'
	seed '/^cn(0|1)[0-9]{1,2}$/ || check_hw_ib 56' "!cn1* || check_hw_ib 40 'qib0'" '* || check_hw_eth ib0'
	learn admin/policy/nhc_read.c
}

prepare_policy() {
	make_tree
	cp "$repository"/etc/*.yaml seeds
	# shellcheck disable=SC2016 # Markdown's backticks.
	sed -n '/^```yaml/,/^```$/{/^```/!p}' "$repository/docs/reference/policy.md" >seeds/manual
	seed 'version: 1' 'x-a: &a {mtu: 2048, pkey: 0x8001, latency: 5us, ipoib: yes, fabric: a}' \
		'checks: {allow: [off], max_message: 4k, deadline: {quick: 1s}, tcp_ports: 1-9}' \
		'drain: {budget: 5%, exhausted: run, resume: {passes: 2, hold: 1m}}' \
		'groups: [{nodes: cn1, ports: [{<<: *a, subnet: "::/0"}]}, {ports: [*a], counters: {a: 5/10m}}]'
	learn policy/load/{schema,values,collections}.c policy/{policy,transports}.c
}

prepare_records() {
	local head='{"format":1,"node":"cn1","group":"g","partition":"p","time":17723' node

	seed "${head}23200,"'"event":"prolog","verdict":"fail","job":7,"drained":true,"job_stopped":true,"findings":[{"code":"ucx","severity":"fail","port":"a:1","message":"bad"},{"code":"peer-path","severity":"warn","shared":true}]}' \
		"${head}29200,"'"event":"resume","verdict":"pass","resumed":true,"ofed":"5.8","rdma_core":"44"}' \
		"cn1: ${head}39200,"'"event":"epilog","verdict":"warn","ofed":"5.9","ports":[{"port":"a:1","growth":{"x":3}}]}'
	for node in 1:9000 1:1000 2:9500 3:9900; do
		printf '%s2%s,"event":"pairs","verdict":"pass","proved":true,"ports":[%s]}\n' "${head/cn1/cn${node%:*}}" \
			$((11000 - ${node#*:})) "{\"port\":\"a:1\",\"board_id\":\"b\",\"firmware\":\"${node#*:}\",\"kbps\":${node#*:}}"
	done >seeds/fleet
	learn record/journal_read.c policy/finding.c
}

prepare_result() {
	seed 'UCX_TLS=rc,dc' 'UCX_NET_DEVICES=mlx5_1:1' 'NCCL_IB_HCA==mlx5_0:1,mlx4' 'SLURM_RLIMIT_MEMLOCK=U65536' '' \
		'own FABRIC_CHECK_VERDICT=pass' 'unless A,UCX_TLS' 'set B=1' 'task C=2' 'launcher D=3' 'set UCX_TLS=ud' \
		'warn - text' speaks 'memlock - 4194304' 'env off' \
		"expect - UCX_NET_DEVICES $(expectation PORTS)mlx5_0:1" "expect - UCX_TLS $(expectation NONE_OF)dc" \
		"expect - NCCL_IB_HCA $(expectation DEVICES)mlx5_0:1"
	learn util/{contract,expectation,owned}.h spank/warnings.c
}

expectation() {
	sed -nE "s/^#define EXPECT_$1 \"([^\"]*)\".*/\1/p" "$repository/util/expectation.h"
}

# One seed for each name of a file, with the value that it has.
prepare_sysfs() {
	make_tree
	(cd tree && grep -r '' .) | sed -E 's,^[^:]*(:[^/]*/[^:]*)*(/[^/:]*):,\2=,' | sort -u | split -l 1 - seeds/
	seed '/node_type=4: RNIC' '/mtu=1500'
	seed '/vpd=SW_MNG' '/taint=' '/ofed_info='
	seed '/current_link_width=8' '/vendor=0x1b36'
	learn probe/{survey,link,pcie,counters,ipoib,stack}.c
}

prepare_version() {
	seed '>=5.8, <6' 5.8-4.1.5.0 5.10 6
	seed '>5 <=6.1 !=6.0' 5 6.0.1 6_1
	seed '28.4[01].*' 28.41.1000 20.31 28
}
