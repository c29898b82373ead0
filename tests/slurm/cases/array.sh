# shellcheck shell=bash
# One task of an array lands on a bad node. The last task's job id is also the
# array's, so a careless call to the controller would hit every task.

. tests/slurm/jobs.sh

# Tasks 0 to 2 take n1 to n3. Each notes its start, then runs until ./finish exists.
# shellcheck disable=SC2016
submit_array() {
	array=$(submit 'echo "$SLURM_ARRAY_TASK_ID@$SLURMD_NODENAME" >>starts
		until [ -e finish ]; do sleep 0.5; done' --array=0-2 --exclusive "$@")
}

# fail_task INDEX [SBATCH_OPTION...]: its check waits until the other two tasks run.
fail_task() {
	local node=n$(($1 + 1))

	set_port down "$node"
	before_each_check <<-EOF
		until [[ \$SLURMD_NODENAME != $node || -e $CLUSTER/go ]]; do sleep 0.3; done
	EOF
	start_cluster
	submit_array "${@:2}"
	wait_until two_tasks_run
	touch "$CLUSTER/go"
}

two_tasks_run() {
	(($(starts | wc -w) == 2))
}

# tasks FIELD: that field of tasks 0, 1 and 2.
tasks() {
	squeue -h -t all -r -O "ArrayTaskID,$1" | sort -n | awk '{ print $2 }' | xargs
}

finish_array() {
	touch finish
	wait_until queue_is_empty
}

three_tasks_started() {
	(($(starts | wc -w) >= 3))
}

test_requeueing_a_middle_task_leaves_the_others() {
	fail_task 1
	wait_until three_tasks_started
	finish_array
	assert_eq "$(starts)" '0@n1 1@n4 2@n3'
	assert_eq "$(tasks RestartCnt)" '0 1 0'
	assert_eq "$(tasks State)" 'COMPLETED COMPLETED COMPLETED'
}

test_requeueing_the_last_task_leaves_the_others() {
	fail_task 2
	wait_until three_tasks_started
	finish_array
	assert_eq "$(node_reason n3)" "$(port_down_reason n3 "$array")"
	assert_eq "$(starts)" '0@n1 1@n2 2@n4'
	assert_eq "$(tasks RestartCnt)" '0 0 1'
	assert_eq "$(tasks State)" 'COMPLETED COMPLETED COMPLETED'
	assert_eq "$(tasks admin_comment)" '(null) (null) fabric-check:'
}

test_cancelling_the_last_task_leaves_the_others() {
	set_policy 'drain: {budget: 4, exhausted: cancel}'
	fail_task 2 --no-requeue
	wait_for_job "${array}_2" CANCELLED
	finish_array
	assert_eq "$(node_reason n3)" "$(port_down_reason n3 "$array")"
	assert_eq "$(starts)" '0@n1 1@n2'
	assert_eq "$(tasks State)" 'COMPLETED COMPLETED CANCELLED'
	assert_eq "$(tasks admin_comment)" '(null) (null) fabric-check:'
}

test_holding_the_last_task_leaves_the_others() {
	set_policy 'drain: {budget: 4, max_requeues: 0, exhausted: hold}'
	fail_task 2
	wait_until job_is_held "${array}_2"
	touch finish
	wait_for_job "${array}_0" COMPLETED
	wait_for_job "${array}_1" COMPLETED
	assert_eq "$(starts)" '0@n1 1@n2'
	assert_eq "$(tasks State)" 'COMPLETED COMPLETED PENDING'
}

test_excluding_a_node_for_the_last_task_leaves_the_others() {
	fake_uptime "$CLUSTER/n3/sysroot" 40
	fail_task 2
	wait_until three_tasks_started
	finish_array
	assert_eq "$(starts)" '0@n1 1@n2 2@n4'
	assert_eq "$(squeue -h -t all -r -o '%K=%x' | sort | xargs)" '0= 1= 2=n3'
}
