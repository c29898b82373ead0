# shellcheck shell=bash
# A full check for a job that runs although something is wrong.

. tests/slurm/rendezvous.sh

add_second_rail() {
	local node

	for node in "${NODES[@]}"; do
		fake_device "$CLUSTER/$node/sysroot" mlx5_7
	done
}

test_the_rails_that_work_are_tested_also_with_a_late_node() {
	local step

	set_full_policy 'boot_grace: 0s' 'drain: {budget: 0}'
	add_second_rail
	set_port down n2
	plug_in_adapters
	delay_node n4
	start_cluster
	as_user srun -N4 --fabric-check=full sh -c "$LEVEL" >"$TEST_TMP/output" 2>&1 &
	step=$!
	wait_until test -e "$CLUSTER/n2/run/fabric-check/n2.101.result"
	release_node n4
	wait "$step"
	output=$(<"$TEST_TMP/output")
	assert_one_line 'n2: port-down: mlx5_2:1' 'the job runs' 'full check: 4 pairs tested on 2 rails'
	assert_lacks "$output" peer-
	assert_eq "$(shown)" 'n1: full pass; n2: full fail; n3: full pass; n4: full pass'

	# The fault is known by now, so a batch job runs too.
	run_batch "srun true" -N4 --fabric-check=full
	assert_one_line 'n2: port-down: mlx5_2:1' 'the job runs' 'full check: 4 pairs tested on 2 rails'
	assert_eq "$(job_field "$job" RestartCnt)" 0 'the restart count'
}

test_a_blamed_node_cancels_one_srun_and_is_forgiven_after_a_pass() {
	needs_srun_to_be_cancelled
	set_full_policy 'boot_grace: 0s' 'drain: {budget: 0}'
	drop_what_is_sent n3 1
	plug_in_adapters
	start_cluster
	for _ in 1 2; do
		wait_until no_job_is_completing
		capture as_user srun -N4 --fabric-check=full sh -c "$LEVEL"
		assert_contains "$(our_lines)" 'n3: peer-transfer'
		assert_contains "$(our_lines)" cancelled
		assert_lacks "$output" 'n1: full'

		run_step -N4 --fabric-check=full true
		assert_one_line 'n3: peer-transfer' 'the job runs' --exclude=n3

		drop_what_is_sent n3 ''
		run_step -N4 --fabric-check=full true
		assert_lacks "$output" peer-
		drop_what_is_sent n3 1
	done
}

test_a_failure_that_blames_nobody_cancels_no_srun() {
	set_full_policy 'boot_grace: 0s'
	drop_what_is_sent n2 1
	plug_in_adapters
	start_cluster
	run_step -N2 --fabric-check=full true
	assert_one_line 'peer-transfer: from n2' 'neither end can be blamed; the job runs'
	assert_eq "$(drained_nodes)" ''
}

test_observe_records_what_a_blame_would_cost() {
	set_full_policy 'boot_grace: 0s' 'mode: observe'
	drop_what_is_sent n3 1
	plug_in_adapters
	start_cluster
	run_step -N4 --fabric-check=full true
	assert_contains "$(records_of n3 prolog)" '"would_drain":true' "the blamed node's record"
	assert_contains "$(records_of n3 prolog)" '"would_stop_job":true' "the blamed node's record"
	assert_lacks "$(records_of n2 prolog)" '"would_drain":true' "a partner's record"
}

test_a_broken_policy_is_not_the_users_news() {
	set_full_policy ''
	start_cluster
	run_step -N2 --fabric-check=full true
	set_full_policy 'no_such_key: 1'
	run_batch true -N2 --fabric-check=full
	assert_only_summary "$job"
	assert_contains "$(logged_by n2)" no_such_key
}

test_the_mtu_is_lowered_on_every_node_or_on_none() {
	local step

	set_policy 'checks: {deadline: {quick: 30s, full: 6s}}'
	# UCX holds a ConnectX-3 to 2048 bytes.
	echo MT4099 >"$CLUSTER/n2/sysroot/sys/class/infiniband/mlx5_2/hca_type"
	plug_in_adapters
	start_cluster
	run_step -N3 --fabric-check=full sh -c "$(show UCX_RC_PATH_MTU)"
	assert_one_line 'lowered to UCX_RC_PATH_MTU=2048'
	assert_eq "$(shown)" 'n1: 2048; n2: 2048; n3: 2048'

	wait_until no_job_is_completing
	delay_node n3
	as_user srun -N3 --fabric-check=full sh -c "$(show UCX_RC_PATH_MTU)" >"$TEST_TMP/output" 2>&1 &
	step=$!
	wait_until grep -q 'job 102: .*full check: ' "$CLUSTER/n1.log"
	release_node n3
	wait "$step"
	output=$(<"$TEST_TMP/output")
	assert_lacks "$output" 'lowered to'
	assert_eq "$(shown)" 'n1: unset; n2: unset; n3: unset'
}
