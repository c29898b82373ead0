# shellcheck shell=bash
# A simulated InfiniBand fabric with a real subnet manager: ibsim and OpenSM, in the test's own network namespace.
#
# n1 and n2 are on ports 1 and 2 of leaf0, and n3 and n4 on those of leaf1, whose name is as hostile as ibsim allows.
# Two spines join the leaves. To a program in the fabric, a node's adapter is ibsim0.

FABRIC=/srv/fabric
# shellcheck disable=SC2016 # It must stay text.
LEAVES=(leaf0 'MF0;leaf1:$(reboot) <b>/U1')
UMAD_TO_SIMULATOR=$(echo /usr/lib/*/umad2sim/libumad2sim.so)

describe_fabric() {
	local node leaf spine port

	for node in {0..3}; do
		printf 'Hca 1 "n%d"\n[1] "%s"[%d]\n\n' $((node + 1)) "${LEAVES[node / 2]}" $((node % 2 + 1))
	done
	for leaf in 0 1; do
		printf 'Switch 8 "%s"\n' "${LEAVES[leaf]}"
		for port in 1 2; do printf '[%d] "n%d"[1]\n' "$port" $((leaf * 2 + port)); done
		for spine in 0 1; do printf '[%d] "spine%d"[%d]\n' $((7 + spine)) "$spine" $((leaf + 1)); done
		echo
	done
	for spine in 0 1; do
		printf 'Switch 2 "spine%d"\n' "$spine"
		for leaf in 0 1; do printf '[%d] "%s"[%d]\n' $((leaf + 1)) "${LEAVES[leaf]}" $((7 + spine)); done
		echo
	done
}

start_fabric() {
	needs_programs ibsim opensm ibstat smpquery
	rm -rf "$FABRIC"
	mkdir "$FABRIC"
	describe_fabric >"$FABRIC/net"
	mkfifo "$FABRIC/console"
	stdbuf -oL ibsim -s "$FABRIC/net" <>"$FABRIC/console" >"$FABRIC/ibsim.log" 2>&1 &
	echo $! >"$FABRIC/pid"
	disown
	WAIT_INTERVAL=0.1 wait_until grep -qs 'simulator ready' "$FABRIC/ibsim.log"
	sweep_fabric
}

simulator_has_ended() {
	! grep -q '@sim:ctl@' /proc/net/unix
}

stop_fabric() {
	[[ -f $FABRIC/pid ]] || return 0
	kill -KILL "$(<"$FABRIC/pid")"
	WAIT_INTERVAL=0.1 wait_until simulator_has_ended
	rm "$FABRIC/pid"
}

# from_adapter NODE COMMAND...: runs a libibumad program there.
from_adapter() {
	env --chdir="$FABRIC" SIM_HOST="$1" LD_PRELOAD="$UMAD_TO_SIMULATOR" "${@:2}" 2>>"$FABRIC/clients.log"
}

sweep_fabric() {
	OSM_TMP_DIR=$FABRIC OSM_CACHE_DIR=$FABRIC from_adapter n4 opensm --once --log_file "$FABRIC/opensm.log" >/dev/null
}

# tell_simulator COMMAND...: returns once it has carried them out, which its answer to one more shows.
tell_simulator() {
	local before

	before=$(grep -c 'simulator verbose level' "$FABRIC/ibsim.log") || true
	printf '%s\n' "$@" Verbose >"$FABRIC/console"
	WAIT_INTERVAL=0.05 wait_until simulator_has_answered "$before"
}

simulator_has_answered() {
	(($(grep -c 'simulator verbose level' "$FABRIC/ibsim.log") > $1))
}

# The simulator has room for ten clients, and a probe's child does not take its leave.
drop_simulator_clients() {
	tell_simulator 'X '{0..9}
}
