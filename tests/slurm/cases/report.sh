# shellcheck shell=bash
# What the report takes from the controller, and how it joins that with the nodes' records.

. tests/slurm/jobs.sh

# report [OPTION]...: as an ordinary user. Sets $output.
report() {
	output=$(as_user "$PROGRAM" report "$@")
}

test_our_drains_are_grouped_by_cause_and_no_others() {
	set_policy 'drain: {budget: 3}'
	echo 'PartitionName=second Nodes=n[2-3] State=UP' >>/etc/slurm/slurm.conf
	start_cluster
	report
	assert_eq "$output" '0 of 4 nodes drained by fabric-check. Budget: 3 of 3 left.'

	scontrol update NodeName='n[1-2]' State=DRAIN Reason=$'fabric: port-down <b>\e[2J\nx (job 7)'
	scontrol update NodeName=n3 State=DRAIN Reason='fabric: port-down, the cable is ordered'
	report
	assert_contains "$output" '2 of 4 nodes drained by fabric-check. Budget: 1 of 3 left.'
	assert_matches "$output" 'port-down: 2 nodes, for [0-9][^,]*, since '
	assert_contains "$output" $'  nodes   n[1-2]\n  reason  n1: fabric: port-down <b>?[2J?x (job 7)\n  remedy  Check'
	report --partition second
	assert_contains "$output" 'That leaves out 1 drained node.'
	assert_contains "$output" $'  nodes   n2\n'
	report --html
	assert_contains "$output" '<div class="tile out"><b>n3</b>'
	assert_contains "$output" 'port-down &#60;b&#62;?[2J?x'
	report --metrics
	assert_contains "$output" $'\nfabric_check_budget_left_nodes 1\n'
	report --json --policy /absent
	assert_matches "$output" '"note":"The budget is not known: /absent.*"drained":2,"budget":null'

	# n1 and n4 were drained two hours ago, and n4 was resumed by hand some time after it last failed.
	local now=$EPOCHSECONDS line='{"format":1,"time":%d,"node":"%s","event":"health","verdict":"fail","drained":%s}\n'
	# shellcheck disable=SC2059
	printf "$line" $((now - 7200)) n1 true $((now - 7200)) n4 true $((now - 5400)) n4 false >records
	report --json --records records --until "$(date -d "@$((now - 3600))" +%FT%T)"
	assert_contains "$output" '"drains":2,"node_hours_lost":1.50,'
}

test_a_drain_with_a_newer_releases_code_counts_in_every_view() {
	set_policy 'drain: {budget: 3}'
	start_cluster
	scontrol update NodeName=n1 State=DRAIN Reason='fabric: link-melted mlx5_0:1 is hot (job 7)'
	report --code other
	assert_contains "$output" '1 of 4 nodes drained by fabric-check. Budget: 2 of 3 left.'
	assert_matches "$output" 'other: 1 node, .*n1: fabric: link-melted.*remedy  Run fabric-check history'
	report --json
	assert_contains "$output" '"drained":1,"budget":{"limit":3,"left":2},"causes":[{"code":"other","count":1,'
	report --html
	assert_contains "$output" '<div class="tile drained"><b>n1</b><small>drained: other</small>'
	report --metrics
	assert_contains "$output" $'\nfabric_check_budget_left_nodes 2\n'
	assert_contains "$output" $'\nfabric_check_drained_nodes{code="other"} 1\n'
}

test_an_admins_text_keeps_a_node_in_the_report() {
	set_policy 'drain: {budget: 3}'
	start_cluster
	scontrol update NodeName=n1 State=DRAIN Reason='fabric: port-down mlx5_1:1 is Down (health check) ticket 4711'
	scontrol update NodeName=n2 State=DRAIN Reason='fabric: port-down mlx5_2:1 is Down (health check)'
	report
	assert_contains "$output" '2 of 4 nodes drained by fabric-check. Budget: 1 of 3 left.'
	assert_contains "$output" 'stays   n1: will not return by itself, as an admin added to the reason'
	report --json
	assert_matches "$output" 'ticket 4711","admins_text":true.*check\)","admins_text":false'
}

# The host is called head, and no command here is told a node.
test_an_observing_node_is_found_and_reported_and_names_no_job_to_users() {
	set_policy 'mode: observe'
	set_slurm PrivateData=jobs
	set_port down n2
	start_cluster
	for job in 101 102 103; do
		[[ $job != 103 ]] || set_port active n2
		as_user srun -N2 -w 'n[1-2]' true
		wait_until grep -rqs "\"n2\",\"event\":\"epilog\".*\"job\":$job," "$RECORDS"
	done
	assert_matches "$(records_of n2 prolog)" '"mode":"observe","policy":"[0-9a-f]{16}","would_drain":true'
	assert_eq "$(cat "$RECORDS"/n2.{events,failures}.jsonl | grep -c '"verdict":"pass"')" 1 'passes among the failures'

	in_node n2 "$PROGRAM" history --raw >gathered
	report --records gathered
	assert_contains "$output" 'No records in the period, on 3 nodes: n[1,3-4]'
	assert_contains "$output" '2 jobs affected: 0 stopped, 2 ran (0 hit by a new fault, 2 on a failing node'
	assert_contains "$output" 'would have made 1 drain, for 0.0 node-hours, and stopped up to '
	assert_matches "$output" 'port-down +fail +cleared .* n2'

	# shellcheck disable=SC2016
	output=$(as_user sh -c 'cat "$2"/* 2>/dev/null; for how in "history --raw" "history --json" history metrics; do
		"$1" $how --node n2; done' sh "$PROGRAM" "$RECORDS")
	assert_contains "$output" port-down
	assert_eq "$(grep -E '"job":1|job 10|"partition"' <<<"$output" || true)" '' 'what names a job'
	report --records "$RECORDS"
	assert_contains "$output" '2 jobs affected'

	chmod 600 "$RECORDS"/public.n2.events.jsonl
	for how in history 'history --raw' metrics; do
		# shellcheck disable=SC2086
		capture as_user "$PROGRAM" $how --node n2
		assert_eq "$status" 3 "the status of $how"
		assert_contains "$output" 'n2.events.jsonl: Permission denied'
	done
}

test_a_host_that_slurm_does_not_know_reads_the_only_records_that_it_has() {
	local line='{"format":1,"time":1772323200,"node":"%s","event":"health","verdict":"fail"}\n'

	export SLURM_CONF=/absent
	# shellcheck disable=SC2059
	printf "$line" cloud7 >"$RECORDS/cloud7.events.jsonl"
	assert_contains "$("$PROGRAM" metrics)" 'verdict{node="cloud7",verdict="fail"} 1'
	touch "$RECORDS/cloud8.events.jsonl"
	capture "$PROGRAM" history --raw
	assert_eq "$status" 3 status
	assert_contains "$output" 'give --node'
}

test_what_the_prolog_wrote_is_what_the_report_reads() {
	set_port down n1
	start_cluster
	job=$(submit true)
	wait_until job_waits_after "$job" 1
	wait_until grep -qs '"drained":true' "$RECORDS/n1.events.jsonl"
	as_user "$PROGRAM" history --node n1 --raw | sed 's/^/n1: /' >gathered
	report --records gathered
	assert_contains "$output" "reason  n1: $(port_down_reason n1 "$job")"
	assert_matches "$output" '1 drain, 0.[0-9] node-hours lost. 1 job affected: 1 stopped,'
	assert_contains "$(as_user "$PROGRAM" history --node n1)" 'drained: port-down: mlx5_1:1 is Down/Polling'
	assert_contains "$(as_user "$PROGRAM" metrics --node n1)" 'verdict{node="n1",verdict="fail"} 1'

	set_slurm MessageTimeout=1
	stop_cluster
	report --records gathered
	assert_contains "$output" 'From the records alone (Slurm did not answer'
	assert_contains "$output" '  nodes   n1'
}
