# shellcheck shell=bash
# What a killed or half-done writer leaves.

. tests/slurm/jobs.sh

STATE=$CLUSTER/n1/run/fabric-check

age_files() {
	touch -d '1 minute ago' "$STATE"/*
}

has_result() {
	[[ -e $STATE/n1.$1.baseline ]]
}

test_the_health_check_removes_what_a_prolog_left_after_its_epilog() {
	local suspended

	hold_checks
	start_cluster
	job=$(submit true -w n1)
	wait_until checks_held 1
	signal_daemon n1 KILL
	start_daemon_again n1
	as_user scancel "$job"
	wait_for_job "$job" CANCELLED
	release_checks
	wait_until has_result "$job"

	suspended=$(submit 'touch started; sleep 600' -w n1)
	wait_until test -e started
	scontrol suspend "$suspended"
	wait_until all_nodes_idle
	touch "$STATE/n1.mlx5_1:1.counters.draft-killed"
	age_files
	touch "$STATE/n1.999.result.draft-in_use"

	on_node n1 health
	assert_eq "$(files_of_job "$job")" ''
	assert_contains "$(files_of_job "$suspended")" "job.$suspended/settings fabric-check/n1.$suspended.baseline"
	assert_eq "$(find "$STATE" -name '*.draft-*' -printf %f)" n1.999.result.draft-in_use
}

test_a_policy_that_is_still_being_written_drains_nothing() {
	set_old_firmware n1
	hold_checks
	start_cluster
	job=$(submit "$(show FABRIC_CHECK_VERDICT)" -w n1)
	wait_until checks_held 1
	for _ in 1 2 3 4 5; do
		echo '# a slow writer' >>"$POLICY"
		release_checks
		sleep 0.2
	done
	echo 'exceptions: [{codes: [firmware], until: 2100-01-01}]' >>"$POLICY"
	wait_for_job "$job" COMPLETED
	assert_eq "$(<"$job.out")" 'n1: pass'
	assert_eq "$(drained_nodes)" ''
}
