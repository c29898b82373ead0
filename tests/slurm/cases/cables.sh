# shellcheck shell=bash disable=SC2154
# Where the cables end: MADs through libibumad to simulated switches, and what the hooks then know.

. tests/slurm/jobs.sh
. tests/slurm/ib-fabric.sh

TOOLS=/opt/build/slurm-tests
COPIES=/srv/copies

# The simulated adapter moves no data.
set_fabric_policy() {
	set_policy 'severity: {verbs-open: ignore}' "$@"
}

# Each node's card takes the simulator's name, and the GUID and the LID that it has in the fabric.
join_fabric() {
	local node

	start_fabric
	for node in "${NODES[@]}"; do
		rm -r "$CLUSTER/$node/sysroot/sys"
		fake_device "$CLUSTER/$node/sysroot" ibsim0
		fake_files "$(port_folder "$node")" counters/link_downed=0 \
			"lid=$(printf '0x%x' "$(lid_of "$node")")" \
			"gids/0=fe80::$(from_adapter "$node" ibstat -p | sed -E 's/0x(....)(....)(....)/\1:\2:\3:/')"
	done
}

port_folder() {
	echo "$CLUSTER/$1/sysroot/sys/class/infiniband/ibsim0/ports/1"
}

lid_of() {
	from_adapter "$1" ibstat ibsim0 1 | sed -n 's/^Base lid: //p'
}

# switch_guid NODE: by the standard tool.
switch_guid() {
	from_adapter "$1" smpquery -D nodeinfo 0,1 | sed -n 's/^Guid:\.*//p'
}

# live_on NODE COMMAND [OPTION]...: as on_node, but with the node's tree as /sys, and its adapter in the fabric.
live_on() {
	# shellcheck disable=SC2016 # For the inner shell.
	capture in_node "$1" sh -c 'mount --bind /srv/sysroot/sys /sys && exec "$@"' sh env --chdir=/tmp SIM_HOST="$1" \
		LD_PRELOAD="$TOOLS/in_fabric.so $TOOLS/adapter.so $UMAD_TO_SIMULATOR" "$PROGRAM" "${@:2}" --node "$1"
	drop_simulator_clients
}

# assert_switch NODE 'NAME PORT': as the node has stored it.
assert_switch() {
	assert_eq "$(jq -r '.ports[0] | [.switch, .switch_port] | join(" ")' "$RECORDS/$1.cables.json")" "$2" "the switch of $1"
}

count_drop() {
	local file
	file=$(port_folder "$1")/counters/link_downed

	fake_write "$file" $(($(<"$file") + 1))
}

has_ended_its_copy() {
	cmp -s "$RECORDS/$1.cables.json" "$COPIES/$1/$1.cables.json" && flock -n "$CLUSTER/$1/run/fabric-check/$1.copy.turn" true
}

test_a_dead_link_keeps_the_address_that_its_switch_gave() {
	local guid ticket

	trap stop_fabric EXIT
	join_fabric
	guid=$(switch_guid n1)
	rm -rf "$COPIES"
	mkdir "$COPIES"
	set_fabric_policy
	start_cluster

	# Nothing is sent unasked. policy init asks, and so turns it on.
	live_on n1 health
	assert_switch n1 ' '
	live_on n1 policy init
	assert_contains "$output" $'checks:\n  neighbours: true'

	# A switch that would drop PortInfo, which holds the M_Key, is never asked for it.
	set_fabric_policy 'checks: {neighbours: true, deadline: {quick: 30s}}' "records: {copy_to: $COPIES}"
	tell_simulator 'Error "leaf0" 100 21'
	live_on n1 check
	assert_lacks "$output" leaf0
	live_on n1 health
	assert_eq "$output" 'n1: passes'
	tell_simulator 'Error "leaf0" 0 0'
	assert_switch n1 'leaf0 1'
	assert_eq "$(jq -r '.ports[0] | [.switch_id, .lid, .hardware_address, .source] | join(" ")' "$RECORDS/n1.cables.json")" \
		"$guid $(lid_of n1) $(from_adapter n1 ibstat -p) mad"
	live_on n3 health
	assert_switch n3 "${LEAVES[1]} 1"

	# It asks once each time the link comes up.
	tell_simulator 'Unlink "n1"[1]' 'Link "n1"[1] "leaf0"[5]'
	sweep_fabric
	live_on n1 health
	assert_switch n1 'leaf0 1'
	count_drop n1
	live_on n1 health
	assert_switch n1 'leaf0 5'
	assert_contains "$(<"$RECORDS/n1.news.jsonl")" '"switch_port":"5"'

	# The prolog, which asks nobody, still knows once the cable is out.
	tell_simulator 'Unlink "n1"[1]'
	fake_port_state "$CLUSTER/n1/sysroot" ibsim0:1 down
	capture as_user srun -w n1 true
	wait_until grep -qs '"drained":true' "$RECORDS/n1.events.jsonl"
	ticket=$(jq -r 'select(.event == "prolog") | .ports[0] | [.state, .switch, .switch_port, .pci] | join(" ")' "$RECORDS/n1.events.jsonl")
	assert_eq "$ticket" 'Down leaf0 5 0000:10:00.0'
	output=$("$PROGRAM" explain port-down --node n1)
	assert_contains "$output" "switch: leaf0 ($guid) port 5, as of "
	assert_contains "$output" 'mlxlink -d ibsim0'

	# So does a node that boots without its files, and its capture.
	wait_until has_ended_its_copy n1
	rm -r "$RECORDS"/{public.,}n1.* "$CLUSTER"/n1/run/fabric-check/*
	live_on n1 health
	assert_switch n1 'leaf0 5'
	live_on n1 capture --output /tmp/n1.tar.gz
	capture "$PROGRAM" check --sysroot /tmp/n1.tar.gz
	assert_contains "$output" "switch:  leaf0 ($guid) port 5"
}

test_one_silence_ends_the_asking_and_harms_nothing() {
	local mark=/run/fabric-check/n2.neighbours.silent

	trap stop_fabric EXIT
	join_fabric
	set_fabric_policy 'checks: {neighbours: true, deadline: {quick: 30s}}'
	start_cluster

	tell_simulator 'Error "leaf0" 100 17'
	live_on n1 policy init
	assert_contains "$output" 'left checks.neighbours off: the switch of ibsim0:1 did not answer'
	assert_lacks "$output" 'neighbours: true'
	live_on n2 health
	assert_eq "$status" 0
	assert_contains "$output" "ibsim0:1 left a MAD unanswered, as under an M_Key, so this node sends no more; to try again, remove $mark"

	tell_simulator 'Error "leaf0" 0 0'
	count_drop n2
	live_on n2 health
	assert_eq "$output" 'n2: passes'
	assert_switch n2 ' '
	live_on n2 check --json
	assert_eq "$(jq -r '[.verdict, (.cable_trouble | test("unanswered"))] | join(" ")' <<<"$output")" 'pass true'
	in_node n2 rm "$mark"
	live_on n2 health
	assert_switch n2 'leaf0 2'

	# A node that is never idle learns too.
	submit 'touch started; sleep 600' -w n3
	wait_until test -e started
	live_on n3 health
	assert_contains "$output" 'as it runs a job'
	assert_switch n3 "${LEAVES[1]} 1"
	assert_eq "$(drained_nodes)" ''
}
