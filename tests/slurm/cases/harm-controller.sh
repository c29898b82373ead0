# shellcheck shell=bash
# What many failing nodes cost the controller, and what a stalled one costs them.

. tests/slurm/jobs.sh

test_a_spent_budget_costs_no_load_of_all_nodes_until_it_has_room() {
	local before

	set_policy 'drain: {budget: 2}'
	set_old_firmware "${NODES[@]}"
	start_cluster
	health_on "${NODES[@]}"
	before=$(calls_of_type REQUEST_NODE_INFO)
	submit true --array=1-12 >/dev/null
	wait_until queue_is_empty
	health_on "${NODES[@]}" "${NODES[@]}"
	assert_eq "$(calls_of_type REQUEST_NODE_INFO)" "$before" 'the number of loads of all nodes'
	assert_eq "$(all_jobs State)" '12 COMPLETED'

	scontrol update NodeName=n1 State=DRAIN Reason='new firmware'
	health_on n3
	assert_eq "$(drained_nodes)" 'n1 n3'
}

test_32_of_10000_nodes_load_all_nodes_at_most_twice_each() {
	local before loads

	grow_cluster 32
	sed -i '/^PartitionName=all/{s/ALL/n[1-32]/; i NodeName=x[1-9968] State=CLOUD
		}' /etc/slurm/slurm.conf
	set_slurm SuspendProgram=/bin/true ResumeProgram=/bin/true SuspendTime=3600
	set_policy 'drain: {budget: 2, max_requeues: 1}' 'jobs: {max_wait: 0s}'
	set_port down "${NODES[@]}"
	WAIT_SECONDS=180 start_cluster
	before=$(calls_of_type REQUEST_NODE_INFO)
	submit true --array=1-48 --output=/dev/null >/dev/null
	WAIT_SECONDS=300 WAIT_INTERVAL=2 wait_until queue_is_empty
	loads=$(($(calls_of_type REQUEST_NODE_INFO) - before))
	((0 < loads && loads <= 2 * $(grep -l port-down "$CLUSTER"/n*.log | wc -l))) || fail "$loads loads of all nodes"
	assert_eq "$(all_jobs State)" '48 COMPLETED' 'the states'
	assert_eq "$(drained_count)" 2 'the number of drained nodes'
}
