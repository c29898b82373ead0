# shellcheck shell=bash
# A job that keeps meeting bad nodes is requeued only max_requeues times.
# It waits on timers, so it starts first.

. tests/slurm/jobs.sh

# The job's first run meets n1 and its second n2.
submit_until_exhausted() {
	set_policy "drain: {budget: 4, max_requeues: 1, exhausted: $1}"
	set_port down n1 n2
	start_cluster
	job=$(submit "$RECORD_START; $(show FABRIC_CHECK_VERDICT)")
}

test_hold_keeps_the_job_until_undo_gives_back_what_is_ours() {
	local users

	submit_until_exhausted hold
	users=$(submit true --hold)
	scontrol update NodeName=n4 State=DRAIN Reason='fabric: port-down mlx5_4:1 is Down (job 7) ticket 9'
	wait_until job_is_held "$job"
	assert_contains "$(job_field "$job" admin_comment)" 'fabric-check: held: n2: port-down '
	assert_eq "$(starts)" ''
	assert_eq "$(drained_nodes)" 'n1 n2 n4'

	touch /etc/fabric-check.off
	capture "$PROGRAM" undo --all
	assert_contains "$output" "job $job: lifted our hold"
	wait_for_job "$job" COMPLETED
	assert_matches "$(starts)" '^n[1-3]$'
	assert_eq "$(drained_nodes)" n4
	job_is_held "$users" || fail "a job that its owner held was released"
}

test_cancel_ends_the_job_with_the_reason() {
	submit_until_exhausted cancel
	wait_for_job "$job" CANCELLED
	assert_contains "$(job_field "$job" admin_comment)" 'fabric-check: cancelled: n2: port-down '
	assert_eq "$(job_field "$job" RestartCnt)" 1 'the restart count'
	assert_eq "$(starts)" ''
}

test_run_lets_the_job_try_with_a_warning() {
	submit_until_exhausted run
	wait_for_job "$job" COMPLETED
	output=$(<"$job.out")
	assert_one_line n2 port-down
	assert_eq "$(shown)" 'n2: fail'
	assert_eq "$(starts)" n2
}

test_the_users_own_requeues_do_not_count() {
	set_policy 'drain: {budget: 4, max_requeues: 1, exhausted: cancel}'
	# Any earlier, and the first start's epilog would drain n1.
	before_each_check <<-'EOF'
		[[ $SLURM_JOB_RESTART_COUNT != 1 ]] || echo '1: DOWN' >/srv/sysroot/sys/class/infiniband/mlx5_1/ports/1/state
	EOF
	start_cluster
	job=$(submit "$RECORD_START; [ -n \"\$SLURM_RESTART_COUNT\" ] || sleep 100")
	wait_until test -s starts
	as_user scontrol requeue "$job"
	wait_for_job "$job" COMPLETED
	assert_eq "$(starts)" 'n1 n2'
	assert_eq "$(job_field "$job" RestartCnt)" 2 'the restart count'
}
