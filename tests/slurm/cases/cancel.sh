# shellcheck shell=bash
# Jobs that can't or mustn't be requeued.

. tests/slurm/jobs.sh

assert_turned_away_by_n2() {
	assert_one_line 'n2: port-down'
	wait_for_job 101 CANCELLED
	assert_eq "$(starts)" '' 'where the payload started'
	assert_eq "$(drained_nodes)" n2
	assert_eq "$(node_reason n2)" "$(port_down_reason n2 101)"
}

test_srun_is_told_why_and_cancelled() {
	needs_srun_to_be_cancelled
	set_port down n2
	start_cluster
	capture as_user srun -N2 sh -c "$RECORD_START"
	((status != 0)) || fail "the client exited 0: $output"
	assert_turned_away_by_n2
}

# There an srun whose job is cancelled in the prolog, by anyone, lingers for 32 s and exits 0.
test_srun_runs_with_a_warning_without_prolog_flags() {
	set_slurm PrologFlags=
	set_port down n1
	start_cluster
	run_step sh -c "$RECORD_START"
	assert_one_line 'n1: port-down' 'the node is drained; the job runs all the same'
	assert_eq "$(starts)" n1
}

# There it would hang.
test_srun_is_not_cancelled_under_a_step_manager() {
	needs_slurm 24.05
	set_slurm SlurmctldParameters=enable_stepmgr PrologFlags=Contain,DeferBatch
	set_port down n2
	start_cluster
	run_step -N2 true
	assert_one_line 'n2: port-down' 'the job runs all the same'
	assert_eq "$(drained_nodes)" n2
}

test_a_second_srun_runs_on_a_known_fault_and_is_told_how_to_avoid_it() {
	needs_srun_to_be_cancelled
	set_mpi_policy 'drain: {budget: 0}'
	set_port down n2
	start_cluster
	assert_fails as_user srun -N2 true
	run_step -N2 sh -c "$RECORD_START"
	assert_one_line 'n2: port-down' '--exclude=n2'
	assert_eq "$(starts)" 'n[1-2] n[1-2]'
}

test_srun_runs_on_a_new_fault_while_bytes_still_move() {
	fake_device "$CLUSTER/n2/sysroot" mlx5_9
	set_port down n2
	start_cluster
	run_step -N2 sh -c "$(show UCX_NET_DEVICES)"
	assert_one_line 'n2: port-down' 'the job runs all the same'
	assert_contains "$(shown)" 'n2: mlx5_9:1'
}

test_salloc_is_told_why_and_cancelled() {
	needs_srun_to_be_cancelled
	set_port down n2
	start_cluster
	capture as_user salloc -N2 sh -c "$RECORD_START"
	((status != 0)) || fail "the client exited 0: $output"
	assert_turned_away_by_n2
}

test_a_no_requeue_job_is_cancelled_where_the_policy_says_cancel() {
	set_policy 'drain: {budget: 4, exhausted: cancel}'
	set_port down n2
	start_cluster
	job=$(submit "$RECORD_START" -N2 --no-requeue)
	wait_for_job "$job" CANCELLED
	assert_contains "$(job_field "$job" admin_comment)" 'fabric-check: cancelled: n2: port-down '
	assert_eq "$(starts)" ''
	assert_eq "$(node_reason n2)" "$(port_down_reason n2 "$job")"
}

test_a_job_cancelled_in_its_prolog_stays_cancelled() {
	set_port down n1 n2
	hold_checks
	start_cluster
	job=$(submit "$RECORD_START" -N2)
	wait_until checks_held 2
	as_user scancel "$job"
	release_checks
	wait_for_job "$job" CANCELLED
	assert_eq "$(drained_nodes)" 'n1 n2' 'proof that the checks ran on: the drained nodes'
	assert_eq "$(job_field "$job" RestartCnt)" 0 'the restart count'
	assert_lacks "$(job_field "$job" admin_comment)" requeued
	assert_eq "$(starts)" ''
}

test_a_cancelled_job_is_not_revived_to_be_held() {
	set_policy 'drain: {budget: 4, max_requeues: 0, exhausted: hold}'
	set_port down n1
	hold_checks
	start_cluster
	job=$(submit "$RECORD_START")
	wait_until checks_held 1
	as_user scancel "$job"
	release_checks
	wait_for_job "$job" CANCELLED
	assert_eq "$(drained_nodes)" n1 'proof that the check ran on: the drained nodes'
	assert_eq "$(job_field "$job" RestartCnt)" 0 'the restart count'
}
