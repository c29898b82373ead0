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
	set_port down n2
	start_cluster
	capture as_user srun -N2 sh -c "$RECORD_START"
	((status != 0)) || fail "the client exited 0: $output"
	assert_turned_away_by_n2
}

# Without Alloc, an srun whose job is cancelled in the prolog, by anyone, lingers
# for 32 s and exits 0. So this test ends it and does not judge its status.
test_srun_is_told_why_without_prolog_flags() {
	set_slurm PrologFlags=
	set_port down n2
	start_cluster
	# shellcheck disable=SC2016
	as_user sh -c 'echo $$ >srun.pid; exec "$@"' sh srun -w n2 sh -c "$RECORD_START" >srun.out 2>&1 &
	wait_until grep -qs 'Job step aborted' srun.out
	kill -KILL "$(<srun.pid)"
	output=$(<srun.out)
	assert_turned_away_by_n2
}

test_salloc_is_told_why_and_cancelled() {
	set_port down n2
	start_cluster
	capture as_user salloc -N2 sh -c "$RECORD_START"
	((status != 0)) || fail "the client exited 0: $output"
	assert_turned_away_by_n2
}

test_a_no_requeue_job_is_cancelled_with_the_reason() {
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
