# shellcheck shell=bash
# What an admin wrote, on a node or a job, is theirs.

. tests/slurm/jobs.sh

# drain_during_the_check REASON: an admin drains n1 while it is failing its check.
drain_during_the_check() {
	set_policy 'drain: {budget: 4, exhausted: cancel}'
	set_port down n1
	hold_checks
	start_cluster
	job=$(submit "$RECORD_START" --no-requeue)
	wait_until checks_held 1
	scontrol update NodeName=n1 State=DRAIN Reason="$1"
	release_checks
	wait_for_job "$job" CANCELLED
	assert_eq "$(node_reason n1)" "$1" "n1's reason"
	assert_eq "$(drained_nodes)" n1
	assert_eq "$(starts)" ''
}

test_a_drain_reason_is_not_replaced() {
	drain_during_the_check 'replace DIMM A3'
}

test_a_drain_reason_that_looks_like_ours_is_not_replaced() {
	drain_during_the_check 'fabric: recabling leaf 7'
}

# Were these drains taken for ours, the node past the budget would step back.
test_an_admins_drains_are_not_lifted_to_meet_the_budget() {
	set_policy 'drain: {budget: 1, exhausted: cancel}'
	set_port down "${NODES[@]}"
	hold_checks
	start_cluster
	job=$(submit true -N4 --no-requeue)
	wait_until checks_held 4
	scontrol update NodeName='n[2-4]' State=DRAIN Reason='fabric: recabling leaf 7'
	release_checks
	wait_for_job "$job" CANCELLED
	assert_eq "$(sinfo -h -n 'n[2-4]' -o '%N %T %E')" 'n[2-4] drained fabric: recabling leaf 7'
	assert_eq "$(node_reason n1)" "$(port_down_reason n1 "$job")"
}

test_a_passing_check_does_not_lift_a_drain() {
	hold_checks
	start_cluster
	job=$(submit true)
	wait_until checks_held 1
	scontrol update NodeName=n1 State=DRAIN Reason='fabric: recabling leaf 7'
	release_checks
	wait_for_job "$job" COMPLETED
	assert_eq "$(sinfo -h -n n1 -o '%T %E')" 'drained fabric: recabling leaf 7'
}

run_with_site_comment() {
	job=$(submit true --hold)
	scontrol update JobId="$job" AdminComment='{"project": 7}'
	scontrol release "$job"
	wait_for_job "$job" COMPLETED
}

test_requeues_leave_the_sites_admin_comment_alone() {
	set_port down n1 n2
	start_cluster
	run_with_site_comment
	assert_eq "$(job_field "$job" admin_comment)" '{"project": 7}'
	assert_eq "$(job_field "$job" RestartCnt) $(job_field "$job" NodeList)" '2 n3' 'its restarts and its node'
}

test_a_warning_leaves_the_sites_admin_comment_alone() {
	set_old_firmware n1
	start_cluster
	run_with_site_comment
	assert_eq "$(job_field "$job" admin_comment)" '{"project": 7}'
	output=$(<"$job.out")
	assert_one_line n1 firmware
}

test_text_after_our_reason_keeps_the_node_out_and_in_the_budget() {
	set_policy 'drain: {budget: 1, resume: {passes: 1, hold: 0s}}'
	set_port down n1 n2
	start_cluster
	health_on n1
	scontrol update NodeName=n1 State=DRAIN Reason="$(node_reason n1) RMA-4711"
	set_port active n1
	health_on n1 n2
	assert_contains "$output" 'the drain budget is spent'
	assert_eq "$(drained_nodes)" n1
	assert_contains "$(node_reason n1)" '(health check) RMA-4711'
}

test_a_reason_names_no_job_where_jobs_are_private() {
	set_slurm PrivateData=jobs
	set_policy 'drain: {budget: 4, resume: {passes: 1, hold: 0s}}'
	set_port down n1
	start_cluster
	run_batch true
	assert_eq "$(node_reason n1)" "$(port_down_reason n1 0)"
	set_port active n1
	health_on n1
	assert_eq "$(drained_nodes)" ''
}
