# shellcheck shell=bash disable=SC2154
# The link test where nodes can't meet. What it finds is in full.test.sh.

set_meet() {
	lab on nodes "sed -i -E 's/meet: [0-9]+s/meet: $1/' $POLICY && grep -q 'meet: $1' $POLICY && touch -d '1 minute ago' $POLICY"
}

passed_link_tests() { # NODE
	lab on "$1" "cat /var/lib/fabric-check/*.jsonl | grep '\"job\":$job,' | grep -c '\"proved\":true' || true"
}

run_quiet_job() {
	run_job "srun -w n1,n2 sh -c 'echo \$SLURM_JOB_ID \$FABRIC_CHECK_VERDICT'"
	assert_matches "$(sort -u <<<"$output")" '^[0-9]+ pass$' 'all that the job printed'
	job=${output%% *}
}

test_behind_a_firewall_one_job_waits_and_no_user_is_told() {
	trap 'lab on nodes nft flush ruleset' EXIT
	lab on nodes 'nft "add table inet wall; add chain inet wall in { type filter hook input priority 0; };
		add rule inet wall in iif != lo tcp dport 6830-6861 drop"'
	set_meet 2s
	run_quiet_job
	capture lab on n2 fabric-check doctor
	assert_matches "$output" 'link test.*met no other node.*timed out.*open TCP ports 6830 to 6861'

	# To wait now would outlast the lab's patience.
	set_meet 60s
	LAB_TIMEOUT=50 run_quiet_job
	assert_eq "$(passed_link_tests n1)" 0

	lab on nodes nft flush ruleset
	run_quiet_job
	assert_eq "$(passed_link_tests n1) $(passed_link_tests n2)" '1 1'
}
