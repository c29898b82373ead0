# shellcheck shell=bash
# The link test, which a job on several nodes gets unasked. Transfers go through the verbs double.

. tests/slurm/rendezvous.sh

test_it_passes_in_silence_and_asks_the_controller_nothing() {
	local node before

	set_link_policy 60s
	plug_in_adapters
	start_cluster
	before=$(calls_of_type REQUEST_NODE_INFO_SINGLE)
	run_step -N4 sh -c "$LEVEL"
	assert_eq "$(shown)" 'n1: quick pass; n2: quick pass; n3: quick pass; n4: quick pass'
	assert_no_line
	assert_eq "$(link_tested_nodes)" 'n1 n2 n3 n4'
	assert_eq "$(calls_of_type REQUEST_NODE_INFO_SINGLE)" "$before" 'the calls for an address'
	for node in "${NODES[@]}"; do
		assert_eq "$(logged_by "$node")" ''
	done

	rm "$RECORDS"/*.jsonl
	run_step -N1 true
	assert_eq "$(link_tested_nodes)" '' 'after a job on one node, the tested nodes'
	set_policy 'checks: {deadline: {quick: 30s}, link_test: false}'
	drop_what_is_sent n3 2048
	run_step -N4 true
	assert_no_line
	assert_eq "$(link_tested_nodes)$(drained_nodes)" '' 'without it, the tested and drained nodes'
}

test_a_node_that_loses_large_messages_is_drained_before_the_script_starts() {
	set_link_policy 60s 'mode: observe'
	plug_in_adapters
	drop_what_is_sent n3 2048
	start_cluster
	run_step -N4 true
	assert_no_line
	assert_eq "$(drained_nodes)" ''
	assert_matches "$(records_of n3 prolog)" '"would_drain":true.*peer-transfer|peer-transfer.*"would_drain":true'

	set_link_policy 60s
	rm "$CLUSTER"/n3/run/fabric-check/n3.faults.known
	wait_until no_job_is_completing
	job=$(submit "$RECORD_START" -N4)
	wait_until job_waits_after "$job" 1
	assert_eq "$(drained_nodes)" n3
	assert_matches "$(node_reason n3)" "^fabric: peer-transfer mlx5_3:1 fails with two healthy partners.*job $job"
	assert_eq "$(starts)" ''
}

# The others would otherwise wait out the whole minute, which is longer than the test does.
test_a_node_that_stops_the_job_lets_the_others_go() {
	set_link_policy 60s
	fake_device "$CLUSTER/n2/sysroot" mlx5_9
	set_port down n2
	start_cluster
	job=$(submit "$RECORD_START" -N3)
	WAIT_SECONDS=50 wait_for_job "$job" COMPLETED
	assert_eq "$(starts)" 'n[1,3-4]'
	assert_eq "$(drained_nodes)" n2
}

test_each_component_of_a_heterogeneous_job_is_tested() {
	set_link_policy 60s
	plug_in_adapters
	start_cluster
	keep_backfill_awake
	run_step -w 'n[1-2]' true : -w 'n[3-4]' true
	assert_no_line
	assert_eq "$(link_tested_nodes)" 'n1 n2 n3 n4'
}
