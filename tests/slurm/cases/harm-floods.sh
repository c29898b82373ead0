# shellcheck shell=bash
# Many short jobs on one node each, which never use the fabric. Without the plugin all of them complete.

. tests/slurm/jobs.sh

assert_a_flood_completes_untouched() {
	submit true --array=1-200 --output=/dev/null >/dev/null
	WAIT_SECONDS=240 WAIT_INTERVAL=1 wait_until queue_is_empty
	assert_eq "$(all_jobs State)" '200 COMPLETED' 'the states'
	assert_eq "$(all_jobs RestartCnt)" '200 0' 'the restart counts'
}

test_six_bad_nodes_of_sixteen_past_the_budget_stop_none() {
	grow_cluster 16
	set_mpi_policy 'drain: {budget: 1}'
	set_port down n{1..6}
	start_cluster
	assert_a_flood_completes_untouched
	assert_eq "$(drained_count)" 1 'the number of drained nodes'
}

# These have `use: both`, so that the faults do concern the jobs.
test_without_requeues_a_bad_node_past_the_budget_or_just_booted_cancels_none() {
	set_slurm JobRequeue=0
	set_policy 'drain: {budget: 1}'
	set_port down n1 n4
	set_port init n2
	fake_uptime "$CLUSTER/n2/sysroot" 40
	start_cluster
	health_on n4
	assert_a_flood_completes_untouched
	assert_eq "$(drained_nodes)" n4
	assert_contains "$(logged_by n1)" 'budget is spent; the job runs all the same, as it may not be requeued'
	assert_contains "$(logged_by n2)" 'just booted, and stays in service; the job runs all the same'
}
