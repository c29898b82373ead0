# shellcheck shell=bash
# Past the budget a bad node stays in service, and the job is steered around it.

. tests/slurm/jobs.sh

# Leaves n4 drained by us and n1 bad.
start_cluster_with_the_budget_spent() {
	set_policy 'drain: {budget: 1}'
	set_port down n1 n4
	start_cluster
	assert_fails as_user srun -w n4 true
	assert_eq "$(drained_nodes)" n4
}

excluded_nodes() {
	squeue -h -t all -j "$job" -o %x
}

test_the_node_joins_the_users_own_exclusions() {
	start_cluster_with_the_budget_spent
	run_batch "$RECORD_START" --exclude=n2
	assert_eq "$(excluded_nodes)" 'n[1-2]'
	assert_eq "$(starts)" n3
	assert_eq "$(job_field "$job" RestartCnt)" 1 'the restart count'
	assert_eq "$(drained_nodes)" n4
}

assert_runs_on_n1_once_mended() {
	wait_until job_waits_after "$job" 1
	set_port active n1
	assert_eq "$(excluded_nodes)" "$1" 'the exclusion list'
	wait_for_job "$job" COMPLETED
	assert_eq "$(starts)" "$2"
}

test_a_node_that_the_job_asked_for_is_not_excluded() {
	start_cluster_with_the_budget_spent
	job=$(submit "$RECORD_START" -w n1)
	assert_runs_on_n1_once_mended '' n1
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
