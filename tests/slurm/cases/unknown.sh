# shellcheck shell=bash
# When we can't tell, the job runs with one warning and no node is drained.

. tests/slurm/jobs.sh

# assert_jobs_run_unchecked PART...: the parts of that warning.
assert_jobs_run_unchecked() {
	local task

	task=$(show FABRIC_CHECK_VERDICT UCX_NET_DEVICES)
	run_batch "srun sh -c '$task'; srun true" -N2
	assert_eq "$(shown)" 'n1: unknown unset; n2: unknown unset'
	assert_one_line "$@"
	assert_eq "$(job_field "$job" RestartCnt)" 0 'the restart count'

	run_step -w 'n[3-4]' -n4 sh -c "$(show FABRIC_CHECK_VERDICT)"
	assert_eq "$(shown)" 'n3: unknown; n3: unknown; n4: unknown; n4: unknown'
	assert_one_line "$@"
	assert_eq "$(drained_nodes)" ''
}

test_a_mistyped_policy() {
	set_policy 'drain: {budgte: 4}'
	set_port down n1
	start_cluster
	assert_jobs_run_unchecked policy "$POLICY:2" budgte
}

test_a_policy_that_is_not_yaml() {
	echo 'groups: [{' >"$POLICY"
	start_cluster
	assert_jobs_run_unchecked policy "$POLICY"
}

test_a_missing_policy() {
	rm "$POLICY"
	start_cluster
	assert_jobs_run_unchecked policy "$POLICY"
}

test_a_node_in_no_group() {
	set_policy 'groups: [{name: far, nodes: "x[1-9]", ports: []}]'
	start_cluster
	assert_jobs_run_unchecked no-group
}

test_a_missing_program() {
	rm "$PROGRAM"
	start_cluster
	assert_jobs_run_unchecked
}

test_a_crashing_program() {
	write_script "$PROGRAM" <<<'kill -SEGV $$'
	start_cluster
	assert_jobs_run_unchecked
}

# Nothing ever writes to the FIFO, so the job runs only if the reader is abandoned.
test_a_hung_port_costs_only_the_deadline() {
	set_policy 'checks: {deadline: {quick: 2s}}'
	set_port hung n1
	start_cluster
	run_batch "$(show FABRIC_CHECK_VERDICT UCX_NET_DEVICES)"
	assert_eq "$(shown)" 'n1: unknown unset'
	assert_one_line n1 probe-timeout
	assert_eq "$(job_field "$job" RestartCnt)" 0 'the restart count'
	assert_eq "$(drained_nodes)" ''

	set_policy
	set_port active n1
	run_step -w n1 sh -c "$(show FABRIC_CHECK_VERDICT)"
	assert_eq "$output" 'n1: pass' 'once the port answers, the output'
}
