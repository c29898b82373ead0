# shellcheck shell=bash
# One test's cluster: its configuration, its daemons and its nodes' faults.
#
# configure_cluster writes the defaults, a test changes what it needs, and
# start_cluster boots it. Node nK has one healthy card, mlx5_K, so that a device
# name shows which node a value came from.

. tests/harness.sh
. tests/fake-sysfs.sh
. tests/slurm/needs.sh

NODES=(n1 n2 n3 n4)
CLUSTER=/srv/cluster
CLUSTER_USER=alice
POLICY=/etc/fabric-check/policy.yaml
PROGRAM=/usr/local/bin/fabric-check
RECORDS=/var/lib/fabric-check

add_cluster_user() {
	# With "x" su would want /etc/shadow too, and Slurm holds a job whose login environment it can't get, from 25.05.
	echo "$CLUSTER_USER:*:1000:1000::/home/$CLUSTER_USER:/bin/bash" >>/etc/passwd
	echo "$CLUSTER_USER:x:1000:" >>/etc/group
}

configure_cluster() {
	local node

	rm -rf "$CLUSTER" "${POLICY%/*}" /etc/fabric-check.off "/home/${CLUSTER_USER:?}" "${RECORDS:?}"/*
	chmod 755 "$RECORDS"
	cp -a --remove-destination /opt/stage/usr/local/. /usr/local
	mkdir -p "$CLUSTER/munge" /srv/sysroot "${POLICY%/*}"
	install -d -o slurm "$CLUSTER/state"
	install -d -o "$CLUSTER_USER" "/home/$CLUSTER_USER"
	cd "/home/$CLUSTER_USER" || return
	(umask 077 && head -c 128 /dev/urandom >"$CLUSTER/munge/key")

	for node in "${NODES[@]}"; do
		mkdir -p "$CLUSTER/$node"/{run,spool}
		fake_device "$CLUSTER/$node/sysroot" "$(device_of "$node")"
	done
	reset_slurm_conf
	if slurm_is_at_least 24.05; then
		echo CgroupPlugin=disabled >/etc/slurm/cgroup.conf
	else
		# There is no "disabled" yet, but v1 touches nothing unless it is used.
		echo CgroupPlugin=cgroup/v1 >/etc/slurm/cgroup.conf
	fi
	echo "optional /usr/local/lib/slurm/fabric_check.so" \
		"policy=$POLICY program=$PROGRAM sysroot=/srv/sysroot" >/etc/slurm/plugstack.conf
	set_policy
}

reset_slurm_conf() {
	cp /mnt/tests/slurm/slurm.conf /etc/slurm/slurm.conf
	! is_run_with --auth-slurm || use_auth_slurm
}

# No munged starts then. Credentials last as long as munge's, for tests that hold a prolog back.
use_auth_slurm() {
	set_slurm AuthType=auth/slurm CredType=cred/slurm AuthInfo=use_client_ids,cred_expire=5,ttl=300
	install -o slurm -m 600 "$CLUSTER/munge/key" /etc/slurm/slurm.key
	install -d -o slurm /run/slurmctld /run/slurmdbd
}

# For what a user proves with munge, whatever Slurm itself uses.
needs_munged() {
	needs_programs munged
	grep -q '^AuthInfo=.*socket=' /etc/slurm/slurm.conf || add_to_slurm AuthInfo "socket=$CLUSTER/munge/socket"
}

# add_to_slurm KEY VALUE: to a list in slurm.conf.
add_to_slurm() {
	set_slurm "$1=$(sed -n "s/^$1=\(.*\)/\1,/p" /etc/slurm/slurm.conf)$2"
}

# After the test's own settings, which would replace these.
use_step_manager() {
	if ! grep -q ^PrologFlags= /etc/slurm/slurm.conf || grep -q '^PrologFlags=.*NoHold' /etc/slurm/slurm.conf; then
		skip 'with --stepmgr, Slurm needs PrologFlags=Contain, which the flags of this test rule out'
	fi
	add_to_slurm PrologFlags Contain
	add_to_slurm SlurmctldParameters enable_stepmgr
}

# set_slurm KEY=VALUE...: replaces lines of slurm.conf; an empty value removes one.
set_slurm() {
	local setting

	for setting; do
		sed -i "/^${setting%%=*}=/d" /etc/slurm/slurm.conf
		[[ $setting == *= ]] || echo "$setting" >>/etc/slurm/slurm.conf
	done
}

# set_policy [LINE...]: these top-level lines, and defaults for the keys they lack.
# The deadline is long so that a loaded machine never turns a verdict to unknown,
# and the port carries storage too, so that a job on one node can show what a fault does.
set_policy() {
	local default lines=$'\n'

	printf -v lines '\n%s' "$@"
	{
		echo "version: 1$lines"
		for default in \
			'checks: {deadline: {quick: 30s}}' \
			'drain: {budget: 4}' \
			'groups: [{name: all, ports: [{match: {driver: mlx5_core}, use: both, firmware: ">=20.31.1014"}]}]'; do
			[[ $lines == *$'\n'"${default%%:*}:"* ]] || echo "$default"
		done
	} >"$POLICY.new"
	# Checks wait for a policy that has only just been written.
	touch -d '1 minute ago' "$POLICY.new"
	mv "$POLICY.new" "$POLICY"
}

# The same, with ports for MPI alone.
set_mpi_policy() {
	set_policy "$@" 'groups: [{name: all, ports: [{match: {driver: mlx5_core}, firmware: ">=20.31.1014"}]}]'
}

# grow_cluster COUNT: to that many nodes.
grow_cluster() {
	local number

	for ((number = ${#NODES[@]} + 1; number <= $1; number++)); do
		NODES+=("n$number")
		mkdir -p "$CLUSTER/n$number"/{run,spool}
		fake_device "$CLUSTER/n$number/sysroot" "mlx5_$number"
		sed -i "/^PartitionName=all/i NodeName=n$number NodeHostname=head NodeAddr=127.0.0.1 CPUs=2 Port=$((16800 + number)) Weight=$number" \
			/etc/slurm/slurm.conf
	done
}

set_mixed_mtu_policy() {
	set_policy 'groups:' \
		'  - {name: new, nodes: "n[1-2]", ports: [{match: {driver: mlx5_core}, mtu: 4096}]}' \
		'  - {name: old, nodes: "n[3-4]", ports: [{match: {driver: mlx5_core}, mtu: 2048}]}'
}

# write_script FILE: an executable shell script from standard input.
write_script() {
	{
		echo '#!/bin/bash'
		echo 'export PATH=/usr/sbin:/usr/bin'
		cat
	} >"$1.new"
	chmod 755 "$1.new"
	mv "$1.new" "$1"
}

# before_each_check: runs shell code from standard input ahead of each prolog's check.
before_each_check() {
	local code

	code=$(cat)
	mv "$PROGRAM" "$PROGRAM.real"
	write_script "$PROGRAM" <<-EOF
		if [[ \$1 == prolog ]]; then
			$code
		fi
		exec $PROGRAM.real "\$@"
	EOF
}

# Stops every check just before it starts, until release_checks. This lets a test
# act while jobs are in their prologs, and makes many nodes fail at one moment.
hold_checks() {
	mkdir "$CLUSTER/held"
	mkfifo "$CLUSTER/gate"
	before_each_check <<-EOF
		exec 9<>$CLUSTER/gate
		touch $CLUSTER/held/\$SLURMD_NODENAME.\$SLURM_JOB_ID
		[[ -e $CLUSTER/released ]] || read -r -n1 -u9
		exec 9<&-
	EOF
}

checks_held() {
	(($(find "$CLUSTER/held" -type f | wc -l) == $1))
}

release_checks() {
	touch "$CLUSTER/released"
	printf '%100s' '' | tr ' ' x 1<>"$CLUSTER/gate"
}

# all_nodes_are_at FOLDER: of odd_controller.c.
all_nodes_are_at() {
	(($(find "$CLUSTER/$1" -name 'n*' | wc -l) == ${#NODES[@]}))
}

start_cluster() {
	! is_run_with --stepmgr || use_step_manager
	install -o slurm -m 644 /dev/null "$CLUSTER/slurmctld.log"
	unshare --pid --fork --kill-child --mount-proc \
		/mnt/tests/slurm/daemons "$CLUSTER" "${NODES[@]}" >"$CLUSTER/daemons.log" 2>&1 &
	echo $! >"$CLUSTER/pid"
	disown
	WAIT_INTERVAL=0.1 wait_until grep -qs 'Running as primary' "$CLUSTER/slurmctld.log"
	WAIT_INTERVAL=0.2 wait_until all_nodes_idle
}

# among_daemons COMMAND...: in their namespaces.
among_daemons() {
	local pid
	pid=$(<"$CLUSTER/pid")

	nsenter --target "$pid" --root --mount --pid="/proc/$pid/ns/pid_for_children" --wd "$@"
}

# For every test with a heterogeneous job: only backfill starts those, and it sleeps while nothing changes.
keep_backfill_awake() {
	among_daemons setsid --fork sh -c 'while sleep 1; do scontrol update PartitionName=all State=UP; done' &>/dev/null
}

# signal_daemon munged|slurmctld|NODE SIGNAL
signal_daemon() {
	among_daemons bash -c "kill -$2 $(<"$CLUSTER/$1.id")"
}

daemon_has_ended() {
	! signal_daemon "$1" 0 2>/dev/null
}

# start_daemon_again NAME [OPTION]...: a slurmd that was told to stop first waits for its prologs.
start_daemon_again() {
	wait_until daemon_has_ended "$1"
	among_daemons /mnt/tests/slurm/daemons --one "$CLUSTER" "$@"
}

all_nodes_idle() {
	[[ $(sinfo -h -p all -o %T) == idle ]]
}

# The kernel ends a pid namespace with its first process; the ports close a moment later.
# Clients are awaited too: one that lived on would act on the next cluster's job of its id.
stop_cluster() {
	[[ -f $CLUSTER/pid ]] || return 0
	kill -KILL "$(<"$CLUSTER/pid")"
	rm "$CLUSTER/pid"
	WAIT_INTERVAL=0.1 wait_until nothing_of_slurm_runs
}

nothing_of_slurm_runs() {
	! grep -qsE '^[0-9]+ \((munged|mariadbd|slurmdbd|slurmctld|slurmd|slurmstepd|srun|salloc)\) [^Z]' /proc/[0-9]*/stat
}

describe_cluster() {
	set +e
	trap - ERR
	echo '--- nodes and jobs'
	timeout 5 sinfo -N -o '%N %T %E'
	timeout 5 squeue -t all -O JobID:8,State:12,RestartCnt:4,NodeList:10,Reason:20,admin_comment:200
	grep -shE 'fatal|not found' "$CLUSTER"/*.stderr
	tail -n 10 "$CLUSTER"/{database.stderr,state/slurmdbd.log} 2>/dev/null
	tail -v -n 25 "$POLICY" "$CLUSTER"/*.log "/home/$CLUSTER_USER"/* 2>/dev/null
	return 0
}

device_of() {
	echo "mlx5_${1#n}"
}

# set_port STATE NODE...: STATE is one of fake_port_state's.
set_port() {
	local node

	for node in "${@:2}"; do
		fake_port_state "$CLUSTER/$node/sysroot" "$(device_of "$node"):1" "$1"
	done
}

set_old_firmware() {
	local node

	for node; do
		fake_firmware "$CLUSTER/$node/sysroot" "$(device_of "$node")" 20.28.1002
	done
}

# set_drops COUNT NODE...: how often the link has gone down.
set_drops() {
	local node counters

	for node in "${@:2}"; do
		counters=$CLUSTER/$node/sysroot/sys/class/infiniband/$(device_of "$node")/ports/1/counters
		fake_write "$counters/link_downed" "$1"
	done
}

# in_node NODE COMMAND...: with that node's /run and /srv/sysroot.
in_node() {
	unshare --mount sh -c "mount --bind $CLUSTER/$1/run /run &&
		mount --bind $CLUSTER/$1/sysroot /srv/sysroot && exec \"\$@\"" sh "${@:2}"
}

# on_node NODE COMMAND [OPTION]...: runs that command of ours as root on the node; sets $output and $status.
on_node() {
	capture in_node "$1" "$PROGRAM" "${@:2}" --node "$1" --sysroot /srv/sysroot
}

# health_on NODE...: one after another.
health_on() {
	local node

	for node; do
		on_node "$node" health
	done
}

# calls_of_type TYPE: how many the controller has served, by its own count. sinfo makes REQUEST_NODE_INFO too.
calls_of_type() {
	sdiag | awk -v type="$1" '$1 == type { sub(/.*count:/, ""); count = $1 } END { print count + 0 }'
}

# records_of NODE EVENT
records_of() {
	grep -hs "\"event\":\"$2\"" "$RECORDS/$1".{events,failures,news,routine}.jsonl || true
}

# logged_by NODE: our lines in its slurmd's log.
logged_by() {
	sed -n 's/.*fabric-check: //p' "$CLUSTER/$1.log"
}

# port_down_reason NODE JOB: the reason that a down port must leave on its node.
port_down_reason() {
	echo "fabric: port-down $(device_of "$1"):1 is Down/Polling, want Active (job $2)"
}

node_reason() {
	sinfo -h -N -n "$1" -o %E
}

# Drained and draining nodes, as "n1 n3".
drained_nodes() {
	sinfo -h -N -t drain -o %N | xargs
}

drained_count() {
	drained_nodes | wc -w
}

# files_of_job JOB: what the nodes hold for it under /run, joined by spaces.
files_of_job() {
	find "$CLUSTER"/n?/run -path "*/fabric-check/*$1*" -printf '%P\n' | sort | xargs
}
