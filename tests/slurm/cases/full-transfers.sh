# shellcheck shell=bash
# The full check with transfers between the nodes, through the verbs double.

. tests/slurm/rendezvous.sh

test_pairs_pass_and_the_job_runs() {
	set_full_policy ''
	plug_in_adapters
	start_cluster
	run_step -N4 --fabric-check=full sh -c "$LEVEL"
	assert_eq "$(shown)" 'n1: full pass; n2: full pass; n3: full pass; n4: full pass'
	assert_one_line 'full check: 4 pairs tested on 1 rail, 0 through UCX; median'
	assert_matches "$(records_of n2 prolog)" '"proved":true'
	assert_matches "$(records_of n2 prolog)" '"kbps":[1-9]'
}

test_a_node_that_cannot_send_is_drained_and_the_job_requeued() {
	set_full_policy 'boot_grace: 0s'
	plug_in_adapters
	drop_what_is_sent n3 2048
	start_cluster
	job=$(submit "$RECORD_START" -N4 --fabric-check=full)
	wait_until job_waits_after "$job" 1
	assert_eq "$(drained_nodes)" n3
	assert_matches "$(node_reason n3)" \
		"^fabric: peer-transfer mlx5_3:1 fails with two healthy partners; to n[124], WRITE of 2048 bytes.*job $job"
	assert_contains "$(records_of n3 prolog)" '"drained":true' "the blamed node's record"
	assert_eq "$(starts)" ''

	drop_what_is_sent n3 ''
	scontrol update NodeName=n3 State=RESUME
	wait_for_job "$job" COMPLETED
	assert_eq "$(starts)" 'n[1-4]'
}
