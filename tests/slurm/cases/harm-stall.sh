# shellcheck shell=bash
# A controller that stalls while nodes race to drain themselves.
# It waits on timers, so it starts first.

. tests/slurm/jobs.sh

test_drains_past_the_budget_are_lifted_by_the_next_health_checks() {
	local node checks=()

	grow_cluster 10
	set_policy 'drain: {budget: 2}'
	set_port down "${NODES[@]}"
	mkdir "$CLUSTER"/{before,after}-drain
	start_cluster
	for node in "${NODES[@]}"; do
		in_node "$node" env LD_PRELOAD=/opt/build/slurm-tests/odd_controller.so \
			"$PROGRAM" health --node "$node" --sysroot /srv/sysroot >"$node.out" 2>&1 &
		checks+=($!)
	done
	wait_until all_nodes_are_at before-drain
	touch "$CLUSTER/before-drain/go"
	wait_until all_nodes_are_at after-drain
	signal_daemon slurmctld STOP
	touch "$CLUSTER/after-drain/go"
	sleep 60
	wait "${checks[@]}"
	signal_daemon slurmctld CONT
	assert_eq "$(drained_count)" 10 'after the stall, the number of drained nodes'
	assert_contains "$(<n1.out)" 'Slurm: load all nodes: Socket timed out'

	health_on "${NODES[@]}"
	assert_eq "$(drained_count)" 2 'the number of drained nodes'
}
