# shellcheck shell=bash
# Starts and stops the lab's QEMU processes. Sourced by lab.
#
# The guests' only links are Unix sockets to head. They are named relative to
# $run, because a socket's path may have no more than 107 bytes.
# shellcheck disable=SC2154

RAIL_COUNT=2

# Every guest inherits this lock, so it is held exactly as long as one of them lives.
lock_machine() {
	local lock=/tmp/fabric-check-lab.lock pid where

	[[ -e $lock ]] || (umask 022 && : >"$lock")
	exec 9<"$lock"
	# The wait lets guests that were just killed finish dying.
	flock --wait 1 9 && return
	if pid=$(pgrep -of -- '-name fabric-check-lab-') && where=$(readlink "/proc/$pid/cwd"); then
		die "a lab is already running; stop it with ${where%/build/lab/run}/contrib/lab/lab down"
	fi
	die "a lab is already running or starting on this machine"
}

# These append to $options. Network 0 is for management; the rails follow.
add_socket() { # NETWORK NODE on|off
	options+=(-netdev "stream,id=net$1-$2,server=$3,addr.type=unix,addr.path=net$1-$2.socket")
}

add_adapter() { # BACKEND SIDE NETWORK NODE
	options+=(-device "virtio-net-pci,netdev=$1,romfile=,mac=52:54:00:0$2:0$3:0$4")
}

add_head_links() {
	local network i

	options+=(-netdev 'hubport,id=management,hubid=0')
	add_adapter management 1 0 0
	for ((network = 0; network <= RAIL_COUNT; network++)); do
		for i in "${NODES[@]#n}"; do
			add_socket "$network" "$i" on
			if ((network == 0)); then
				options+=(-netdev "hubport,id=hub$i,hubid=0,netdev=net0-$i")
			else
				add_adapter "net$network-$i" 1 "$network" "$i"
			fi
		done
	done
}

add_node_links() { # NODE_NUMBER
	local network

	for ((network = 0; network <= RAIL_COUNT; network++)); do
		add_socket "$network" "$1" off
		add_adapter "net$network-$1" 0 "$network" "$1"
	done
}

# norandmaps: QEMU can then reuse its translation of a library in the next process.
start_guest() {
	local host=$1 options=()
	local kernel_options="console=ttyS0 quiet panic=-1 mitigations=off norandmaps cryptomgr.notests
		init_on_alloc=0 no_timer_check tsc=reliable tsc_early_khz=$tsc_khz lab_host=$host lab_nodes=${#NODES[@]}"

	if [[ $host == head ]]; then add_head_links; else add_node_links "${host#n}"; fi
	mkfifo "$run/$host".{in,out}
	(
		cd "$run" || exit
		echo "$BASHPID" >"$host.pid"
		TMPDIR=$run exec setsid qemu-system-x86_64 -name "fabric-check-lab-$host" \
			-accel tcg,tb-size=512 -cpu qemu64,+rdrand,+ssse3,+sse4.1,+sse4.2,+popcnt -m 768 \
			-nodefaults -display none -no-reboot \
			-kernel ../image/kernel -initrd ../image/initrd -append "${kernel_options//[$'\n\t']/ }" \
			-drive file=../image/disk,format=raw,if=virtio,snapshot=on \
			-virtfs local,path=../shared,mount_tag=lab,security_model=none \
			-serial "file:$host.console" -serial "pipe:$host" "${options[@]}"
	) </dev/null &>"$run/$host.log" &
	until [[ -s $run/$host.pid ]]; do sleep 0.01; done
}

# The working directory tells our guest from a stranger that has been given its id.
is_running() {
	local pid

	[[ -s $run/$1.pid ]] && read -r pid <"$run/$1.pid" && [[ /proc/$pid/cwd -ef $run ]]
}

start_guests() {
	local host tsc_khz

	${CC:-cc} -o "$run/tsc-khz" "$here/tsc-khz.c"
	tsc_khz=$("$run/tsc-khz")
	start_guest head
	await head "its sockets" test -S "$run/net$RAIL_COUNT-${#NODES[@]}.socket"
	for host in "${NODES[@]}"; do
		start_guest "$host"
	done
}

# The disks are throwaway, so there is nothing to shut down gently.
stop_guests() {
	local host

	disown -a
	for host in "${HOSTS[@]}"; do
		if is_running "$host"; then kill -KILL "$(<"$run/$host.pid")" || true; fi
	done
	for host in "${HOSTS[@]}"; do
		[[ -s $run/$host.pid ]] || continue
		while is_running "$host"; do sleep 0.05; done
		rm -f "$run/$host.pid"
	done
}
