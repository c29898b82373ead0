# shellcheck shell=bash disable=SC2016,SC2154
# After the job, and back into service. `health` is run by hand, so that no test waits for Slurm's timer.

# Records outlast `lab reset`, and a node that an earlier run resumed would count as one that keeps coming back.
before_each() {
	lab on n1 'rm -rf /var/lib/fabric-check'
}

# assert_health PART: of what it says on n1.
assert_health() {
	assert_contains "$(lab on n1 fabric-check health)" "$1" "what health said"
}

test_a_nodes_life_from_its_fault_to_its_next_job() {
	edit_policy n1 '1i drain: {resume: {passes: 2, hold: 0s}}'
	lab break n1 port-down
	capture lab user srun -w n1 true
	assert_told "$output" n1 port-down
	assert_drained n1 "^fabric: port-down rxe0:1 "

	output=$(lab on head fabric-check report)
	assert_matches "$output" "port-down: 1 node.*nodes +n1.*remedy +Check the cable" "the report"

	await_empty_queue
	assert_health "it stays drained"
	lab mend n1
	assert_health "has passed 1 of 2 times"
	assert_drained n1 "^fabric: port-down "
	assert_health "is resumed"
	assert_none_drained
	assert_eq "$(lab user srun --quiet -w n1 printenv FABRIC_CHECK_VERDICT)" pass "the next job's verdict"
}

# A trial's result replaces its file.
trials_of_ucx() {
	lab on nodes "find /run/fabric-check -name '*.ucx0-*' -printf '%f %i %T@\n' 2>/dev/null || true" | sort
}

test_after_a_boot_and_a_health_check_the_first_job_runs_no_trial() {
	local before

	lab on nodes '[[ $HOSTNAME != n[12] ]] || fabric-check health'
	before=$(trials_of_ucx)
	assert_eq "$(cut -d: -f1 <<<"$before" | uniq | xargs)" 'n1.rxe0 n1.rxe1 n2.rxe0 n2.rxe1' 'the ports tried'
	assert_eq "$(lab user 'srun -w n[1-2] printenv FABRIC_CHECK_VERDICT' | xargs)" 'pass pass' "the job's verdicts"
	assert_eq "$(trials_of_ucx)" "$before" 'the trials'
}

queue_is_empty() {
	[[ -z $(lab on head squeue -h) ]]
}

# `health` leaves a node alone until its last job's epilog is over.
await_empty_queue() {
	WAIT_INTERVAL=1 wait_until queue_is_empty
}

# assert_admins_drain_stays REASON
assert_admins_drain_stays() {
	lab on head "scontrol update NodeName=n1 State=DRAIN Reason='$1'"
	assert_health "not ours"
	capture lab on n1 fabric-check resume
	assert_eq "$status" 3 "after '$output', the status of resume"
	assert_drained n1 "^$1$"
}

test_an_admins_drain_is_never_resumed_even_over_ours() {
	edit_policy n1 '1i drain: {resume: {passes: 1, hold: 0s}}'
	lab break n1 port-down
	assert_health "; it is drained"
	lab mend n1
	assert_admins_drain_stays "fabric: port-down again, keep it out"

	lab on head scontrol update NodeName=n1 State=RESUME
	assert_admins_drain_stays "replace DIMM A3"
}

test_a_flap_during_a_job_is_recorded_against_it_and_drains_the_node() {
	local job output

	job=$(submit "-w n1,n2" 'touch started; until ls | grep -q finish; do sleep 0.5; done
		UCX_NET_DEVICES=rxe0:1 UCX_RC_RETRY_COUNT=1 srun --kill-on-bad-exit --mpi=pmix pingpong; true')
	WAIT_INTERVAL=1 wait_until lab user 'ls | grep -q started'
	lab break n1 port-flap
	lab break n1 jumbo-drop 0
	lab user touch finish
	await_completion "$job"
	await_empty_queue

	assert_eq "$(job_field "$job" Restarts) $(job_field "$job" ExitCode)" "0 0:0" "the job's restarts and status"
	assert_drained n1 "^fabric: link-flap rxe0:1 .* \(job $job\)$"
	# shellcheck disable=SC2034
	report=$(lab on n1 cat /var/lib/fabric-check/n1.events.jsonl | jq -c 'select(.event == "epilog")')
	assert_report '"\(.job) \(.verdict) \(.drained) \(.findings[0].code)"' "$job fail true link-flap"
	assert_report '[.ports[] | select(.growth) | "\(.port) \(.growth.link_downed)"] | join(", ")' "rxe0:1 5"

	# The runbook's "A user's job died": first as its owner, then with the records that an admin gathered.
	run_job "fabric-check why $job"
	assert_matches "$output" "^job $job: the fabric \(confirmed\).* n1 rxe0:1 .*n1 has been drained"
	lab on n1 'fabric-check history --raw >/lab/home/records'
	lab on n2 'fabric-check history --raw >>/lab/home/records'
	run_job "fabric-check why $job --records records"
	lab on n1 rm /lab/home/records
	assert_matches "$output" "^job $job: the fabric \(confirmed\).* n1 rxe0:1 went down 5 times"
	# Either rank may be the first to give up.
	assert_matches "$output" "gave up sending to GID ::ffff:198.51.100.(1, which is n1|2, which is n2) rxe0:1 \(UCX"
}
