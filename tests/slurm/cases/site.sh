# shellcheck shell=bash disable=SC2154,SC2016 # capture sets $status
# A site's own checks, records that outlast a stateless boot, and a node's metrics.

. tests/slurm/jobs.sh

COPIES=/srv/copies

test_a_sites_check_drains_its_node_requeues_the_job_and_holds_the_node_out() {
	write_script /etc/slurm/scratch <<<'! test -e "/etc/slurm/$FABRIC_CHECK_NODE.bad" || { echo "no $1 on $FABRIC_CHECK_JOB_PORTS"; exit 2; }'
	set_policy 'drain: {budget: 4, resume: {passes: 1, hold: 0s}}' 'groups: [{name: all, ports: [{}], site_checks: [
		{name: scratch, program: /etc/slurm/scratch mount, severity: fail, hooks: prolog, concerns: all-jobs}]}]'
	sed -i 's/\t/ /g' "$POLICY"
	touch /etc/slurm/n1.bad
	start_cluster
	job=$(submit 'echo "$SLURMD_NODENAME" >>starts' -x 'n[3-4]')
	wait_for_job "$job" COMPLETED
	assert_eq "$(starts)" n2 'where it ran'
	assert_matches "$(node_reason n1)" "^fabric: site-check scratch failed: no mount on mlx5_.* \(job $job\)"
	assert_eq "$(stat -c %a "$CLUSTER/n1/run/fabric-check") $(stat -c %a "$RECORDS")" '711 755' 'the modes'
	on_node n1 health
	assert_contains "$output" 'it stays drained'
	rm /etc/slurm/n1.bad
	on_node n1 health
	assert_contains "$output" 'is resumed'
}

# The lock is free only between copiers.
all_is_copied() {
	flock -n "$CLUSTER/n1/run/fabric-check/n1.copy.turn" test ! -e "$CLUSTER/n1/run/fabric-check/n1.copy.due"
}

boot_stateless() {
	wait_until all_is_copied
	rm -rf "${RECORDS:?}"/* "$CLUSTER/n1/run/fabric-check"
}

health_resumes() {
	on_node "$1" health
	[[ $output == *'is resumed'* ]]
}

test_records_and_the_last_good_policy_outlast_a_stateless_boot() {
	rm -rf "$COPIES" && mkdir -m 755 "$COPIES"
	set_policy "records: {copy_to: $COPIES}" 'drain: {budget: 4, resume: {passes: 1, hold: 0s}}'
	start_cluster
	run_step -w n1 true
	wait_until grep -qs '"job":1' "$COPIES/n1/n1.news.jsonl"
	wait_until no_job_is_completing
	set_port down n1
	on_node n1 health
	set_port active n1
	boot_stateless
	assert_eq "$(stat -c %a "$COPIES/n1")" 755 "the folder's mode"
	assert_contains "$("$PROGRAM" report)" 'Every fault of the period'
	assert_contains "$("$PROGRAM" history --node n1)" 'drained: port-down'
	assert_lacks "$(as_user "$PROGRAM" history --node n1 --raw)" '"job"'

	mv "$COPIES" "$COPIES.unmounted"
	on_node n1 health
	assert_contains "$output" "stays out while its records can't be read"
	mv "$COPIES.unmounted" "$COPIES"
	wait_until health_resumes n1
	assert_eq "$(grep -c '"drained":true' "$RECORDS/n1.events.jsonl")" 1 'the drains that it knows of'

	boot_stateless
	echo 'groups: [' >>"$POLICY"
	on_node n1 health
	assert_contains "$output" 'the last good policy serves'
	wait_until all_is_copied
}

test_metrics_say_when_a_node_is_not_checked() {
	start_cluster
	on_node n1 health
	output=$(in_node n1 "$PROGRAM" metrics --node n1)
	assert_contains "$output" 'verdict{node="n1",verdict="pass"} 1'
	assert_contains "$output" 'mode{node="n1",mode="enforce"} 1'
	assert_matches "$output" 'last_run_timestamp_seconds\{node="n1"\} [1-9]'
	touch /etc/fabric-check.off
	output=$(in_node n1 "$PROGRAM" metrics --node n1)
	assert_contains "$output" 'off_switch{node="n1"} 1'
	assert_contains "$output" 'mode{node="n1",mode="off"} 1'
	assert_contains "$output" 'verdict{node="n1",verdict="unknown"} 1'
}

test_the_report_knows_what_status_does() {
	set_policy 'drain: {budget: 1}' 'groups: [{name: all, drain: {budget: 3}, ports: [{}]}]'
	start_cluster
	set_port init n1 n2 n3 n4
	health_on n1 n2 n3 n4
	output=$("$PROGRAM" report)
	assert_contains "$output" 'Failing, but in service: n[2-4]'
	assert_contains "$output" 'The budget of all: 2 of 3 left'
	assert_contains "$output" 'Incident subnet-manager'
	assert_contains "$("$PROGRAM" report --json)" '"failing_in_service":"n[2-4]","unchecked":null,"waiting_jobs":0'
	output=$("$PROGRAM" report --metrics)
	assert_contains "$output" 'failing_in_service_nodes 3'
	assert_contains "$output" 'group_budget_left_nodes{group="all"} 2'
	assert_contains "$output" 'incident_nodes{cause="subnet-manager"} 4'
	set_policy 'drain: {by: watch}'
	capture "$PROGRAM" doctor --node n1
	assert_contains "$output" 'systemctl enable --now fabric-check-watch'
}
