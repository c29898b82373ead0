# shellcheck shell=bash
# A fault, or a mistake, on every node at once.

. tests/slurm/jobs.sh

submit_pairs() {
	submit "$1" -N2 --array="1-$2" --output=%A_%a.out
}

every_task_has_waited() {
	[[ $(squeue -h -r -O RestartCnt | sort -n | sed -n 1p) -ge 2 ]]
}

# Slurm runs the health checks; nobody types a command.
test_jobs_wait_out_the_subnet_managers_absence() {
	write_script /etc/slurm/health <<<'exec /usr/local/libexec/fabric-check/health --sysroot /srv/sysroot'
	set_slurm HealthCheckProgram=/etc/slurm/health HealthCheckInterval=5
	grow_cluster 8
	set_mpi_policy 'drain: {budget: 1, max_requeues: 1, resume: {passes: 1, hold: 0s}}'
	start_cluster
	set_port init "${NODES[@]}"
	submit_pairs "$RECORD_START" 12 >/dev/null
	WAIT_SECONDS=120 wait_until every_task_has_waited
	assert_eq "$(starts)" ''
	assert_lacks " $(squeue -h -r -o %Q | xargs) " ' 0 ' 'the priorities'
	run_batch true

	set_port active "${NODES[@]}"
	WAIT_SECONDS=180 wait_until queue_is_empty
	assert_eq "$(all_jobs State)" '13 COMPLETED' 'the states'
	assert_eq "$(starts | wc -w)" 12 'the number of starts'
	assert_eq "$(grep -l 'fabric-check: this job was requeued . times before it began, last for n.: port-init' ./*_*.out |
		wc -l)" 12 'the number of owners who were told'
	wait_until all_nodes_idle
}

test_jobs_go_on_over_the_other_rail_when_one_switch_dies() {
	local node

	for node in "${NODES[@]}"; do
		fake_device "$CLUSTER/$node/sysroot" mlx5_9
	done
	set_mpi_policy 'drain: {budget: 1}'
	set_port down "${NODES[@]}"
	start_cluster
	submit_pairs "srun sh -c '$(show UCX_NET_DEVICES)'" 6 >/dev/null
	wait_until queue_is_empty
	assert_eq "$(all_jobs State)" '6 COMPLETED' 'the states'
	assert_eq "$(cat ./*.out | grep -c '^n.: mlx5_9:1$')" 12 'the number of tasks on the other rail'
	assert_eq "$(drained_count)" 1 'the number of drained nodes'

	# Each node knows the fault by now.
	run_batch true -N3
	assert_eq "$(job_field "$job" RestartCnt)" 0 'the restart count'
	assert_one_line port-down 'the job runs'
}

test_a_wrong_count_on_every_node_stops_no_job_and_is_undone() {
	local rule='drain: {budget: 2, resume: {passes: 1, hold: 0s}}'

	start_cluster
	run_batch true -N4
	set_policy "$rule" 'groups: [{ports: [{use: both, count: 3}]}]'
	run_batch "srun sh -c '$(show UCX_NET_DEVICES)'" -N4
	assert_one_line port-missing 'the policy changed'
	assert_eq "$(shown)" 'n1: mlx5_1:1; n2: mlx5_2:1; n3: mlx5_3:1; n4: mlx5_4:1'
	run_step -N3 true
	assert_eq "$(all_jobs RestartCnt)" '3 0' 'the restart counts'
	assert_eq "$(drained_count)" 1 'the number of drained nodes'
	assert_contains "$(node_reason "$(drained_nodes)")" 'the policy changed'

	set_policy "$rule"
	health_on "${NODES[@]}"
	assert_eq "$(drained_nodes)" ''
}

test_a_typo_leaves_jobs_the_sites_settings_and_tells_only_the_admin() {
	set_policy 'groups: [{ports: [{}], env: {UCX_IB_TRAFFIC_CLASS: 106}}]'
	start_cluster
	run_step true
	set_policy 'groups: [{prots: [{}], env: {UCX_IB_TRAFFIC_CLASS: 106}}]'
	run_step sh -c "$(show UCX_IB_TRAFFIC_CLASS UCX_NET_DEVICES)"
	assert_eq "$output" 'n1: 106 mlx5_1:1'
	assert_contains "$(logged_by n1)" prots
}
