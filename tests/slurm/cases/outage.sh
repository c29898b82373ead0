# shellcheck shell=bash
# A daemon that restarts during a prolog.

. tests/slurm/jobs.sh

test_a_failed_nodes_job_is_requeued_once_munged_is_back() {
	skip_with --auth-slurm 'Slurm does not use munged'
	set_port down n1
	hold_checks
	start_cluster
	job=$(submit "$RECORD_START")
	wait_until checks_held 1
	signal_daemon munged TERM
	wait_until daemon_has_ended munged
	release_checks
	# Longer than a few tries of each call take.
	sleep 20
	start_daemon_again munged
	wait_until grep -q "job $job: n1: port-down: " "$CLUSTER/n1.log"
	assert_contains "$(logged_by n1)" 'the node is drained; the job is requeued'
	assert_eq "$(node_reason n1)" "$(port_down_reason n1 "$job")"
	assert_eq "$(starts)" ''
}
