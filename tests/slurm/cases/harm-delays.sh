# shellcheck shell=bash
# For how long a job is delayed at most.
# It waits on timers, so it starts first.

. tests/slurm/jobs.sh

test_a_job_waits_in_growing_steps_and_then_runs() {
	set_policy 'drain: {budget: 0, max_requeues: 1}' 'jobs: {max_wait: 40s}'
	set_port down "${NODES[@]}"
	start_cluster
	job=$(submit "$RECORD_START" -N4)
	wait_until job_waits_after "$job" 2
	assert_matches "$(job_field "$job" admin_comment)" '^fabric-check: requeued: n.: port-down .*since=.*requeues 2]$'
	assert_eq "$(($(SLURM_TIME_FORMAT=%s job_field "$job" EligibleTime) > \
		$(SLURM_TIME_FORMAT=%s job_field "$job" SubmitTime) + 6))" 1 "whether it waits longer than Slurm's delay"
	WAIT_SECONDS=120 wait_for_job "$job" COMPLETED
	output=$(<"$job.out")
	assert_one_line 'has waited for as long as the policy allows' 'this job was requeued'
	assert_matches "$(job_field "$job" RestartCnt)" '^[2-4]$'
	assert_eq "$(starts)" 'n[1-4]'
}

test_other_evidence_costs_only_max_requeues() {
	set_policy 'drain: {budget: 0, max_requeues: 2}' 'groups: [{ports: [{rate: 800}]}]'
	start_cluster
	run_batch true -N4
	assert_eq "$(job_field "$job" RestartCnt)" 2 'the restart count'
	assert_one_line port-rate 'its requeues are used up'
}

# Slurm ends a job as NODE_FAIL if its batch host registers 20 s after the start and the script has not begun.
test_a_probe_that_hangs_ends_before_slurm_misses_the_script() {
	local file=$CLUSTER/n1/sysroot/sys/class/infiniband/mlx5_1/ports/1/state

	set_slurm BatchStartTimeout= MessageTimeout=10
	set_policy 'checks: {deadline: {quick: 60s}}'
	start_cluster
	# Opening a file waits while another process has a lease on it.
	perl -e '$SIG{IO} = "IGNORE"; open F, "+<", $ARGV[0]; fcntl F, 1024, 1 or die; open L, ">", "leased"; sleep 40' "$file" &
	wait_until test -e leased
	job=$(submit 'sleep 15' --no-requeue)
	sleep 24
	scontrol update NodeName=n1 State=DRAIN Reason='to make it register'
	scontrol update NodeName=n1 State=UNDRAIN
	wait_for_job "$job" COMPLETED
	kill $! || true
	assert_contains "$(<"$job.out")" probe-timeout
}
