# shellcheck shell=bash disable=SC2154 # capture sets $status
# Slurm is upgraded before fabric-check is, node by node.

. tests/slurm/jobs.sh

PLUGIN=/usr/local/lib/slurm/fabric_check.so
NOTICE='fabric-check: jobs run unchecked'
NOT_LOADED='slurmd has not loaded the plugin'
NO_PROGRAM='the program, or a library that it needs, is missing or unusable'

# The real plugin, with the stamp that Slurm 21.08's headers would have given it.
make_stale_plugin() {
	local address section offset

	cp "$PLUGIN" /srv/stale.so
	address=$(nm -D "$PLUGIN" | awk '$3 ~ /^plugin_version/ { print $1 }')
	read -r section offset < <(objdump -h "$PLUGIN" | awk '$2 == ".rodata" { print $4, $6 }')
	printf '\0\10\25\0' | dd of=/srv/stale.so bs=1 seek=$((0x$address - 0x$section + 0x$offset)) conv=notrunc status=none
}

# Each node, and this login node, gets the plugin from its own /run.
give_plugin() { # FILE RUN_FOLDER
	install -m 644 "$1" "$2/fabric_check.so"
}

at_node() { # NODE COMMAND...
	among_daemons nsenter --target "$(<"$CLUSTER/$1.id")" --mount --root env --chdir=/ SLURMD_NODENAME="$1" "${@:2}"
}

run_health() {
	local node

	for node; do
		at_node "$node" /usr/local/libexec/fabric-check/health --sysroot /srv/sysroot
	done
}

restart_slurmd() {
	signal_daemon "$1" TERM
	start_daemon_again "$1"
	wait_until has_started_twice "$1"
}

has_started_twice() {
	(($(grep -c 'slurmd started on' "$CLUSTER/$1.log") == 2))
}

assert_unchecked() { # STATUS NODES_AND_REASONS
	capture "$PROGRAM" status --json
	assert_eq "$status $(jq -r '[.unchecked[] | .node + ": " + .reason] | join("; ")' <<<"$output")" "$1 $2"
}

# The program's own health check reads its node once.
assert_script_makes_no_call() {
	local reads updates singles

	reads=$(calls_of_type REQUEST_NODE_INFO) updates=$(calls_of_type REQUEST_UPDATE_NODE)
	singles=$(calls_of_type REQUEST_NODE_INFO_SINGLE)
	run_health "$@"
	assert_eq "$(calls_of_type REQUEST_NODE_INFO) $(calls_of_type REQUEST_UPDATE_NODE)" "$reads $updates" 'loads and updates'
	assert_eq "$(calls_of_type REQUEST_NODE_INFO_SINGLE)" $((singles + $#)) 'loads of one node'
}

assert_jobs_run_without_us() {
	give_plugin "$PLUGIN" /run
	job=$(submit "$(show FABRIC_CHECK_VERDICT)" -w n1 --hold --fabric-check=full)
	give_plugin /srv/stale.so /run
	as_user scontrol release "$job"
	wait_for_job "$job" COMPLETED
	run_batch "srun sh -c 'echo \$SLURMD_NODENAME=\$FABRIC_CHECK_VERDICT'" -N2 -w n1,n3
	assert_eq "$(grep ^n <<<"$output" | sort | xargs)" 'n1= n3=pass'
	capture as_user sbatch --fabric-check=full --wrap true
	assert_contains "$output" "unrecognized option '--fabric-check=full'"

	sed -i s/^optional/required/ /etc/slurm/plugstack.conf
	capture as_user sbatch --wrap true
	assert_contains "$output" 'Failed to load plugin'
	sed -i s/^required/optional/ /etc/slurm/plugstack.conf
}

test_slurm_goes_on_without_a_stale_plugin_and_we_say_so() {
	local node

	make_stale_plugin
	sed "s|$PLUGIN|/run/fabric_check.so sysroot=/srv/sysroot|" /usr/local/share/fabric-check/plugstack.conf >/etc/slurm/plugstack.conf
	for node in n1 n2; do give_plugin /srv/stale.so "$CLUSTER/$node/run"; done
	for node in n3 n4; do give_plugin "$PLUGIN" "$CLUSTER/$node/run"; done
	start_cluster
	assert_jobs_run_without_us

	scontrol update NodeName=n2 Comment='rack 4'
	run_health n1 n2 n3 n4
	assert_unchecked 3 "n1: $NOT_LOADED"
	assert_contains "$("$PROGRAM" status || true)" 'Jobs run unchecked; run fabric-check doctor there: n1'
	assert_contains "$("$PROGRAM" report --metrics || true)" $'\nfabric_check_unchecked_nodes 1\n'
	assert_contains "$(scontrol show node n2)" 'Comment=rack 4'
	assert_contains "$(in_node n2 "$PROGRAM" metrics --node n2)" 'fabric_check_unchecked{node="n2"} 1'
	assert_contains "$(in_node n3 "$PROGRAM" metrics --node n3)" 'fabric_check_unchecked{node="n3"} 0'
	assert_script_makes_no_call n1 n2 n3 n4
	capture at_node n1 "$PROGRAM" doctor --node n1
	assert_matches "$output" 'fail +plugin .* built for Slurm 21.08, .* running slurmd; Slurm ignores it, so nothing is checked'

	give_plugin "$PLUGIN" "$CLUSTER/n1/run"
	capture at_node n1 "$PROGRAM" doctor --node n1
	assert_matches "$output" "fail +plugin +$NOT_LOADED, so nothing is checked.*systemctl restart slurmd"
	restart_slurmd n1
	capture at_node n1 "$PROGRAM" doctor --node n1
	assert_matches "$output" 'ok +plugin'
	# As after a reboot.
	rm -r "$CLUSTER/n1/run/fabric-check"
	run_health n1
	assert_unchecked 0 ''

	mv "$PROGRAM" "$PROGRAM.real"
	sed 's/libslurm\.so/libslurx.so/; s/libjson-c\.so/libjson-x.so/' "$PROGRAM.real" | install /dev/stdin "$PROGRAM"
	run_health n3 n4
	run_step -w n3 true
	mv "$PROGRAM.real" "$PROGRAM"
	assert_contains "$(scontrol show node n3)" "Comment=$NOTICE: $NO_PROGRAM"
	assert_unchecked 3 "n3: $NO_PROGRAM; n4: $NO_PROGRAM"
	run_health n3
	assert_unchecked 3 "n4: $NO_PROGRAM"
	"$PROGRAM" undo --all
	assert_unchecked 0 ''
	assert_contains "$(scontrol show node n2)" 'Comment=rack 4'
	assert_eq "$(drained_nodes)" ''
}
