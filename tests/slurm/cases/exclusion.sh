# shellcheck shell=bash
# Past the budget a bad node stays in service, and the job is steered around it.
# It waits on timers, so it starts first.

. tests/slurm/jobs.sh

# Leaves n4 drained by us and n1 bad.
start_cluster_with_the_budget_spent() {
	set_policy 'drain: {budget: 1}'
	set_port down n1 n4
	start_cluster
	health_on n4
	assert_eq "$(drained_nodes)" n4
}

test_the_node_joins_the_users_own_exclusions() {
	start_cluster_with_the_budget_spent
	run_batch "$RECORD_START" --exclude=n2
	assert_eq "$(excluded_nodes "$job")" 'n[1-2]'
	assert_eq "$(starts)" n3
	assert_eq "$(job_field "$job" RestartCnt)" 1 'the restart count'
	assert_eq "$(drained_nodes)" n4
}

assert_runs_on_n1_once_mended() {
	wait_until job_waits_after "$job" 1
	set_port active n1
	assert_eq "$(excluded_nodes "$job")" "$1" 'the exclusion list'
	wait_for_job "$job" COMPLETED
	assert_eq "$(starts)" "$2"
}

test_a_node_is_not_excluded_if_too_few_would_remain() {
	start_cluster_with_the_budget_spent
	job=$(submit "$RECORD_START" -N2 --exclude='n[3-4]')
	assert_runs_on_n1_once_mended 'n[3-4]' 'n[1-2]'
}

test_only_the_jobs_partition_counts_as_room() {
	echo 'PartitionName=small Nodes=n[1-2]' >>/etc/slurm/slurm.conf
	start_cluster_with_the_budget_spent
	job=$(submit "$RECORD_START" -N2 --partition=small)
	assert_runs_on_n1_once_mended '' 'n[1-2]'
}

test_a_node_is_not_excluded_if_it_alone_has_the_disk() {
	sed -i '/^NodeName=n1 /s/$/ TmpDisk=100/' /etc/slurm/slurm.conf
	start_cluster_with_the_budget_spent
	job=$(submit "$RECORD_START" --tmp=50)
	assert_runs_on_n1_once_mended '' n1
}

test_a_contiguous_job_excludes_no_node() {
	start_cluster_with_the_budget_spent
	job=$(submit "$RECORD_START" -N2 --contiguous)
	assert_runs_on_n1_once_mended '' 'n[1-2]'
}

test_only_nodes_that_are_up_count_as_room() {
	start_cluster_with_the_budget_spent
	scontrol update NodeName=n3 State=DOWN Reason=power
	job=$(submit "$RECORD_START" -N2)
	assert_runs_on_n1_once_mended '' 'n[1-2]'
}

# Leaves $job pending, behind jobs that fill n2 and n3. It excludes n1 by our doing, and n4 by its owner's.
exclude_n1_from_a_waiting_job() {
	start_cluster_with_the_budget_spent
	submit 'sleep 600' -N2 -w 'n[2-3]' --exclusive >/dev/null
	job=$(submit "$RECORD_START" --exclude=n4)
	wait_until job_waits_after "$job" 1
	health_on n1
	assert_eq "$(excluded_nodes "$job")" 'n[1,4]'
}

test_the_health_check_lifts_an_exclusion_after_a_repair_and_a_reboot() {
	exclude_n1_from_a_waiting_job
	set_port active n1
	rm -r "$CLUSTER/n1/run/fabric-check"
	health_on n1
	assert_eq "$(excluded_nodes "$job")" n4
	wait_for_job "$job" COMPLETED
	assert_eq "$(starts)" n1
	health_on n1
	assert_eq "$(find "$RECORDS/n1.excluded" -type f)" '' 'the marks that are left'
}

test_an_exclusion_ends_with_the_time_that_a_job_may_wait() {
	exclude_n1_from_a_waiting_job
	set_policy 'drain: {budget: 1}' 'jobs: {max_wait: 1s}'
	sleep 1
	health_on n1
	wait_for_job "$job" COMPLETED
	assert_eq "$(starts)" n1
}

test_the_off_switch_lifts_exclusions() {
	exclude_n1_from_a_waiting_job
	touch /etc/fabric-check.off
	health_on n1
	wait_for_job "$job" COMPLETED
}
