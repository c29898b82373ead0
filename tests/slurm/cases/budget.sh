# shellcheck shell=bash
# Many nodes fail: the drains stay within the budget, and no job is lost.

. tests/slurm/jobs.sh

test_one_wide_job_drains_no_more_than_the_budget() {
	set_policy 'drain: {budget: 2}'
	set_port down "${NODES[@]}"
	hold_checks
	start_cluster
	job=$(submit "$RECORD_START" -N4)
	wait_until checks_held 4
	release_checks
	wait_until job_waits_after "$job" 1
	assert_eq "$(drained_count)" 2 'the number of drained nodes'
	assert_eq "$(squeue -h -o %x)" '' 'for a job that needs every node, the exclusion list'
	assert_eq "$(starts)" ''

	set_port active "${NODES[@]}"
	scontrol update NodeName="$(drained_nodes | tr ' ' ,)" State=RESUME
	wait_for_job "$job" COMPLETED
	assert_eq "$(starts)" 'n[1-4]'
}

all_jobs_are_held() {
	[[ $(squeue -h -o '%T %Q' | uniq) == 'PENDING 0' ]]
}

test_many_jobs_drain_no_more_than_the_budget_and_none_is_lost() {
	set_policy 'drain: {budget: 25%, max_requeues: 1, exhausted: hold}'
	set_port down "${NODES[@]}"
	hold_checks
	start_cluster
	for _ in {1..8}; do
		submit "$RECORD_START" >/dev/null
	done
	wait_until checks_held 8
	release_checks
	wait_until all_jobs_are_held
	assert_eq "$(drained_count)" 1 'the number of drained nodes'
	assert_eq "$(squeue -h -O RestartCnt | xargs)" '2 2 2 2 2 2 2 2' 'the restart counts'
	assert_eq "$(starts)" ''

	set_port active "${NODES[@]}"
	scontrol release "$(seq -s, 101 108)"
	wait_until queue_is_empty
	assert_eq "$(squeue -h -t COMPLETED | wc -l)" 8 'the number of completed jobs'
	assert_eq "$(starts | wc -w)" 8 'the number of starts'
}

test_the_default_budget_is_at_least_one_node() {
	needs_srun_to_be_cancelled
	set_policy 'drain: {max_requeues: 3}'
	set_port down n1 n2
	start_cluster
	assert_fails as_user srun sh -c "$RECORD_START"
	wait_until no_job_is_completing
	assert_fails as_user srun sh -c "$RECORD_START"
	assert_eq "$(drained_nodes)" n1
	assert_eq "$(starts)" ''
	assert_contains "$(logged_by n2)" 'the drain budget is spent'
}

test_a_node_that_resumes_itself_does_not_keep_the_first_step_waiting() {
	set_policy 'drain: {budget: 1}'
	set_old_firmware "${NODES[@]}"
	mkdir "$CLUSTER"/{before,after}-drain
	touch "$CLUSTER/after-drain/go"
	before_each_check <<<'export LD_PRELOAD=/opt/build/slurm-tests/odd_controller.so'
	start_cluster
	job=$(submit 'srun --immediate=1 true' -N4)
	wait_until all_nodes_are_at before-drain
	touch "$CLUSTER/before-drain/go"
	wait_for_job "$job" COMPLETED
	assert_eq "$(drained_count)" 1 'the number of drained nodes'
}

test_a_groups_budget_and_the_clusters_must_both_hold() {
	set_policy 'drain: {budget: 2}' 'groups: [{nodes: "n[1-2]", drain: {budget: 1}, ports: [{mtu: 4096}]},' \
		'  {drain: {budget: 100%}, ports: [{mtu: 4096}]}]'
	set_port down "${NODES[@]}"
	start_cluster
	health_on "${NODES[@]}"
	assert_eq "$(drained_nodes)" 'n1 n3'
}

test_a_node_in_maintenance_is_recorded_but_not_drained() {
	set_port down n1 n2
	start_cluster
	scontrol create reservation ReservationName=work StartTime=now Duration=60 Users=root Flags=MAINT Nodes=n1
	wait_until eval 'scontrol show node n1 | grep -q MAINT'
	on_node n1 health
	assert_contains "$output" 'not drained, as it is in a maintenance reservation'
	assert_contains "$(records_of n1 health)" '"code":"port-down"'
	health_on n2
	assert_eq "$(drained_nodes)" n2
}

test_a_drained_node_that_is_powered_down_leaves_room() {
	set_slurm SuspendProgram=/bin/true ResumeProgram=/bin/true SuspendTime=3600 SuspendTimeout=600
	set_policy 'drain: {budget: 1}'
	set_port down n1 n2 n3
	start_cluster
	health_on n1 n2
	assert_eq "$(drained_nodes)" n1
	scontrol update NodeName=n1 State=POWER_DOWN
	wait_until eval 'scontrol show node n1 | grep -q POWERING_DOWN'
	sleep 1
	health_on n2 n3
	assert_eq "$(node_reason n1 | cut -d' ' -f2) $(node_reason n2 | cut -d' ' -f2) $(node_reason n3)" 'port-down port-down none'
}
