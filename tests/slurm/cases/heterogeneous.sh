# shellcheck shell=bash
# Each component has its own job id and node list, and only the whole can be requeued.

. tests/slurm/jobs.sh

# shellcheck disable=SC2016
BOTH_COMPONENTS='srun --het-group=0,1 sh -c "echo \$SLURMD_NODENAME >>starts"'

test_a_bad_node_under_the_first_component_moves_the_job() {
	set_port down n1
	start_cluster
	keep_backfill_awake
	job=$(submit "$BOTH_COMPONENTS" --exclusive -N1 : --exclusive -N1)
	wait_for_job "$job" COMPLETED
	assert_eq "$(starts)" 'n2 n3'
	assert_eq "$(node_reason n1)" "$(port_down_reason n1 "$job")"
	assert_eq "$(job_field "$job" RestartCnt | xargs)" '1 1' "the components' restart counts"
}

# Slurm itself would start the script as soon as the first component's prolog is over.
test_a_bad_node_under_the_second_component_moves_the_job() {
	set_port down n2
	# shellcheck disable=SC2016
	before_each_check <<<'[[ $SLURMD_NODENAME != n2 ]] || sleep 3'
	start_cluster
	keep_backfill_awake
	job=$(submit "echo script >>starts; $BOTH_COMPONENTS" --exclusive -N1 : --exclusive -N1)
	wait_for_job "$job" COMPLETED
	assert_eq "$(starts)" 'n1 n3 script' 'what started'
	assert_eq "$(drained_nodes)" n2
	assert_contains "$(node_reason n2)" 'fabric: port-down mlx5_2:1 '
	assert_eq "$(job_field "$job" RestartCnt | xargs)" '1 1' "the components' restart counts"
}

test_an_interactive_job_is_told_why_and_cancelled_whole() {
	needs_srun_to_be_cancelled
	set_port down n2
	start_cluster
	keep_backfill_awake
	capture as_user srun --exclusive -N1 : --exclusive -N1 sh -c "$RECORD_START"
	((status != 0)) || fail "srun exited 0: $output"
	assert_contains "$(our_lines)" 'n2: port-down'
	wait_for_job 101 CANCELLED
	assert_eq "$(starts)" ''
	assert_eq "$(drained_nodes)" n2
}

test_components_in_different_groups_agree_on_the_path_mtu() {
	set_mixed_mtu_policy
	start_cluster
	keep_backfill_awake
	run_step -w n1 : -w n3 sh -c "$(show UCX_NET_DEVICES UCX_RC_PATH_MTU)"
	assert_eq "$(shown)" 'n1: mlx5_1:1 2048; n3: mlx5_3:1 2048'
}

test_a_slow_component_holds_the_script_only_briefly_and_never_runs_it_twice() {
	local calls

	set_policy 'checks: {deadline: {quick: 6s, ucx: 1s}}'
	set_port down n2
	before_each_check <<<"until [[ \$SLURMD_NODENAME != n2 || -e /home/$CLUSTER_USER/starts ]]; do sleep 0.5; done"
	start_cluster
	keep_backfill_awake
	job=$(submit "echo script >>starts; $BOTH_COMPONENTS" --exclusive -N1 : --exclusive -N1)
	wait_until test -e starts
	calls=$(calls_of_type REQUEST_JOB_INFO_SINGLE)
	wait_for_job "$job" COMPLETED
	assert_eq "$(starts)" 'n1 n2 script' 'what started'
	assert_contains "$(logged_by n2)" 'as its script may have begun'
	((calls <= 12)) || fail "the first node asked $calls times"
}
