# shellcheck shell=bash
# The full check: the nodes meet at the first, which alone acts.

. tests/slurm/rendezvous.sh

test_full_passes_with_one_line() {
	set_full_policy 'full_from_nodes: 4'
	start_cluster
	run_step -N3 --fabric-check=full sh -c "$LEVEL"
	assert_eq "$(shown)" 'n1: full pass; n2: full pass; n3: full pass'
	assert_one_line "$SUMMARY"

	run_batch "srun sh -c '$LEVEL'" -N4
	assert_eq "$(shown)" 'n1: full pass; n2: full pass; n3: full pass; n4: full pass'
	assert_only_summary "$job"

	run_step -N3 sh -c "$LEVEL"
	assert_eq "$(shown)" 'n1: quick pass; n2: quick pass; n3: quick pass'
	assert_no_line

	run_step -N1 --fabric-check=full true
	assert_one_line 'no two nodes'
}

test_one_failed_node_ends_it_for_all_and_a_late_one_is_drained_too() {
	set_full_policy ''
	set_port down n2 n4
	steer_checks
	delay_node n4
	start_cluster
	job=$(submit "$RECORD_START" -N4 --fabric-check=full)
	wait_until grep -q "job $job: n2: port-down: .*the node is drained; the job is requeued" "$CLUSTER/n1.log"
	assert_eq "$(drained_nodes)" n2
	release_node n4
	wait_until job_waits_after "$job" 1
	assert_eq "$(node_reason n2)" "$(port_down_reason n2 "$job")"
	assert_eq "$(node_reason n4)" "$(port_down_reason n4 "$job")"
	assert_contains "$(records_of n4 prolog)" '"drained":true' "the late node's record"
	assert_lacks "$(cat "$CLUSTER"/n[234].log)" 'the node is' "the other nodes' logs"
	assert_eq "$(starts)" ''

	set_port active n2 n4
	scontrol update NodeName=n2,n4 State=RESUME
	wait_for_job "$job" COMPLETED
	output=$(<"$job.out")
	assert_one_line "fabric-check: $SUMMARY; this job was requeued before it began, for n2: port-down"
	assert_eq "$(starts)" 'n[1-4]'
}

test_all_nodes_failing_keeps_the_budget() {
	set_full_policy '' 'drain: {budget: 2}'
	set_port down "${NODES[@]}"
	start_cluster
	job=$(submit "$RECORD_START" -N4 --fabric-check=full)
	wait_until job_waits_after "$job" 1
	assert_eq "$(drained_count)" 2 'the number of drained nodes'
	assert_eq "$(starts)" ''
}

test_differing_policies_are_reported_and_the_job_runs() {
	set_full_policy ''
	sed 's/budget: 4/budget: 3/' "$POLICY" >"$CLUSTER/n3/policy.yaml"
	steer_checks
	start_cluster
	run_step -N3 --fabric-check=full sh -c "$LEVEL"
	assert_one_line 'policy: n1 and n3 have different policies'
	assert_eq "$(shown)" 'n1: full unknown; n2: full unknown; n3: full unknown'
	assert_eq "$(drained_nodes)" ''
}
