# shellcheck shell=bash
# A node fails: it is drained, and a batch job is sent elsewhere.

. tests/slurm/jobs.sh

assert_requeued_away_from() {
	local node=$1 wanted_nodes=$2

	assert_eq "$(starts)" "$wanted_nodes" 'where the script started'
	assert_eq "$(job_field "$job" RestartCnt)" 1 'the restart count'
	assert_eq "$(drained_nodes)" "$node" 'the drained nodes'
	assert_eq "$(node_reason "$node")" "$(port_down_reason "$node" "$job")"
	assert_contains "$(job_field "$job" admin_comment)" "fabric-check: requeued: $node: port-down "
}

test_a_down_port_on_the_batch_host_moves_the_job() {
	set_port down n1
	start_cluster
	run_batch "$RECORD_START"
	assert_requeued_away_from n1 n2
}

test_on_22_05_a_requeued_job_waits_until_its_nodes_have_forgotten_it() {
	local least=101 most=102 waits

	slurm_is_at_least 23.02 || least=110 most=125
	sed -i 's/cred_expire=5/cred_expire=100/' /etc/slurm/slurm.conf
	set_port down n1
	start_cluster
	job=$(submit true)
	wait_until job_waits_after "$job" 1
	waits=$(($(SLURM_TIME_FORMAT=%s job_field "$job" EligibleTime) - $(SLURM_TIME_FORMAT=%s job_field "$job" SubmitTime)))
	((least - 1 <= waits && waits <= most)) || fail "it waits $waits s after its requeue, want $least to $most"
}

# The batch script is released when the last prolog ends, so that is when it could leak.
test_the_script_does_not_start_when_the_bad_node_is_last() {
	set_port down n2
	before_each_check <<-'EOF'
		[[ $SLURMD_NODENAME != n2 ]] || sleep 2
	EOF
	start_cluster
	run_batch "$RECORD_START" -N2
	assert_requeued_away_from n2 'n[1,3]'
}

test_a_down_port_moves_the_job_without_prolog_flags() {
	set_slurm PrologFlags=
	set_port down n1
	start_cluster
	run_batch "$RECORD_START"
	assert_requeued_away_from n1 n2
}

test_two_bad_nodes_cost_one_requeue() {
	set_port down n1 n2
	hold_checks
	start_cluster
	job=$(submit "$RECORD_START" -N2)
	wait_until checks_held 2
	release_checks
	wait_for_job "$job" COMPLETED
	assert_eq "$(starts)" 'n[3-4]'
	assert_eq "$(job_field "$job" RestartCnt)" 1 'the restart count'
	assert_eq "$(node_reason n1)" "$(port_down_reason n1 "$job")"
	assert_eq "$(node_reason n2)" "$(port_down_reason n2 "$job")"
}

test_a_down_port_just_after_boot_moves_the_job_without_a_drain() {
	set_port down n1 n2
	fake_uptime "$CLUSTER/n1/sysroot" 40
	fake_uptime "$CLUSTER/n2/sysroot" 4000
	start_cluster
	run_batch "$RECORD_START" -N2
	assert_eq "$(starts)" 'n[3-4]'
	assert_eq "$(drained_nodes)" n2
	assert_contains "$(logged_by n1)" 'the node has just booted, and stays in service'
}

test_the_record_keeps_the_cause_among_many_warnings() {
	local tree=$CLUSTER/n1/sysroot number

	for number in {2..18}; do
		fake_device "$tree" "mlx5_$number"
	done
	set_policy 'severity: {firmware: warn}' 'groups: [{ports: [{firmware: ">=20.99"}], stack: {modules: [absent]}}]'
	start_cluster
	on_node n1 health
	assert_contains "$output" '(and 18 more)'
	assert_contains "$(records_of n1 health)" '"findings":[{"code":"module"'
}
