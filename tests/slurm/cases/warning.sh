# shellcheck shell=bash
# Outcomes that let the job run: a node out of policy, or one merely worth a word.

. tests/slurm/jobs.sh

test_old_firmware_drains_the_node_and_the_job_finishes() {
	set_old_firmware n2
	start_cluster
	run_batch "$RECORD_START; srun sh -c '$(show UCX_NET_DEVICES FABRIC_CHECK_VERDICT)'" -N2
	assert_one_line n2 firmware 20.28.1002
	assert_eq "$(shown)" 'n1: mlx5_1:1 pass; n2: mlx5_2:1 fail'
	assert_eq "$(starts)" 'n[1-2]'
	assert_eq "$(drained_nodes)" n2
	assert_matches "$(node_reason n2)" "^fabric: firmware mlx5_2.*20\.28\.1002.* \(job $job\)$"
}

test_old_firmware_does_not_stop_srun() {
	set_old_firmware n1
	start_cluster
	run_step sh -c "$RECORD_START"
	assert_one_line n1 firmware
	assert_eq "$(starts)" n1
	assert_eq "$(drained_nodes)" n1
}

test_old_firmware_takes_half_the_budget_rounded_up() {
	set_policy 'drain: {budget: 3}'
	set_old_firmware "${NODES[@]}"
	hold_checks
	start_cluster
	job=$(submit "$RECORD_START" -N4)
	wait_until checks_held 4
	release_checks
	wait_for_job "$job" COMPLETED
	assert_eq "$(drained_count)" 2 'the number of drained nodes'
	assert_eq "$(starts)" 'n[1-4]'
}

test_the_other_half_of_the_budget_is_left_for_failures() {
	set_policy 'drain: {budget: 2}'
	set_old_firmware n1 n2
	set_port down n3
	start_cluster
	run_step -w n1 true
	run_step -w n2 true
	assert_one_line n2 firmware
	assert_eq "$(drained_nodes)" n1
	run_step -w n3 true
	assert_eq "$(drained_nodes)" 'n1 n3'
}

start_cluster_that_warns_on() {
	set_policy 'severity: {firmware: warn}'
	set_old_firmware "$@"
	start_cluster
}

test_a_batch_job_gets_one_line_over_all_nodes_tasks_and_steps() {
	start_cluster_that_warns_on n1 n2 n3
	run_batch "srun true; srun sh -c '$(show FABRIC_CHECK_VERDICT)'; srun -N1 -n1 -w n3 true" -N3 -n6
	assert_one_line firmware
	assert_eq "$(shown)" 'n1: warn; n1: warn; n2: warn; n2: warn; n3: warn; n3: warn'
	assert_eq "$(drained_nodes)" ''
	assert_contains "$(job_field "$job" admin_comment)" 'fabric-check: warned: '
}

test_a_batch_job_hears_of_a_node_other_than_its_first() {
	start_cluster_that_warns_on n2 n3
	run_batch 'srun true; srun true' -N3 -n6
	assert_one_line firmware
	assert_matches "$(our_lines)" 'n2|n3'
}

test_srun_gets_one_line_over_all_nodes_and_tasks() {
	start_cluster_that_warns_on n2 n3 n4
	run_step -N4 -n8 true
	assert_one_line firmware
}

test_salloc_gets_one_line_over_all_steps() {
	start_cluster_that_warns_on n1 n2
	output=$(as_user salloc -N2 -n4 sh -c 'srun true; srun true' 2>&1)
	assert_one_line firmware
}

delay_the_first_node() {
	before_each_check <<-'EOF'
		[[ $SLURMD_NODENAME != n1 ]] || sleep 2
	EOF
}

test_srun_gets_one_line_when_the_first_node_is_late() {
	delay_the_first_node
	start_cluster_that_warns_on n1 n2
	run_step -N2 true
	assert_one_line firmware
}

test_a_batch_job_gets_one_line_when_the_first_node_is_late() {
	delay_the_first_node
	start_cluster_that_warns_on n1 n2
	run_batch 'srun true' -N2
	assert_one_line firmware
}

test_the_line_goes_to_standard_error() {
	start_cluster_that_warns_on n1
	run_batch 'echo payload' --error=errors
	assert_eq "$output" payload 'standard output'
	output=$(<errors)
	assert_one_line n1 firmware
}
