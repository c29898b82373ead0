# shellcheck shell=bash disable=SC2154
# When we cannot tell, the job runs and the node stays; until a probe is stuck for good.

assert_job_runs_with_warning() { # NODE CODE
	local output

	output=$(lab user "srun -w $1 printenv FABRIC_CHECK_VERDICT" 2>&1)
	grep -qx unknown <<<"$output" || fail "the task did not run with the verdict unknown: $output"
	assert_told "$output" "$1" "$2"
	assert_none_drained
}

# The states of our processes there, one letter each.
our_processes() {
	lab on "$1" "ps -e -o state=,args=" | awk '/fabric-check/ {printf "%s", $1}'
}

no_process_is_left() {
	[[ -z $(our_processes "$1") ]]
}

test_hung_probe_costs_the_deadline_and_the_job_runs() {
	local start

	set_check n1 "deadline: {quick: 3s}"
	lab break n1 probe-hang
	start=$SECONDS
	assert_job_runs_with_warning n1 probe-timeout
	((SECONDS - start < 20)) || fail "the job took $((SECONDS - start)) s under a deadline of 3 s"
	WAIT_SECONDS=10 wait_until no_process_is_left n1
}

test_unkillable_probe_becomes_device_stuck() {
	local stuck

	set_check n1 "deadline: {quick: 3s}"
	set_check n1 "stuck_after: 1h"
	lab break n1 probe-stuck
	assert_job_runs_with_warning n1 probe-timeout
	stuck=$(our_processes n1)
	assert_matches "$stuck" '^D+$' "the abandoned probes' states"

	assert_job_runs_with_warning n1 probe-timeout
	assert_eq "$(our_processes n1)" "$stuck" "the probes after a second job"

	edit_policy n1 's/stuck_after: 1h/stuck_after: 2s/'
	assert_warned "-w n1" n1 device-stuck
	assert_drained n1 "^fabric: device-stuck "

	lab mend n1
	WAIT_SECONDS=10 wait_until no_process_is_left n1
	lab on n1 cp /lab/guest/policy.yaml "$POLICY"
	lab on head scontrol update NodeName=n1 State=RESUME
	assert_eq "$(lab user srun -w n1 printenv FABRIC_CHECK_VERDICT)" pass "the verdict once the driver answers"
}

test_a_broken_or_missing_policy_leaves_jobs_the_last_good_one() {
	local spoil

	run_job "srun -w n1 true"
	for spoil in "sed -i s/mtu:/mut:/" rm; do
		lab on n1 "$spoil $POLICY"
		run_job "srun -w n1 printenv UCX_NET_DEVICES"
		assert_eq "$output" rxe0:1,rxe1:1 "after $spoil, all that the job printed"
	done
	lab on n1 'rm /var/lib/fabric-check/n1.last-good.yaml'
	assert_job_runs_with_warning n1 policy
}

test_a_ucx_that_others_can_change_is_not_loaded() {
	local modules=/usr/lib/x86_64-linux-gnu/ucx output

	lab on n1 chmod o+w "$modules"
	output=$(lab user "srun -w n1 printenv FABRIC_CHECK_VERDICT" 2>&1) || true
	lab on n1 chmod o-w "$modules"
	assert_line "$output" unknown
	assert_told "$output" n1 "others can write to $modules,"
	assert_none_drained
}

test_busy_neighbour_drains_nothing() {
	local neighbour

	set_check n1 "reuse: 0s"
	neighbour=$(submit "-w n1" 'for i in 1 2 3 4; do while :; do :; done & done; touch busy; wait')
	wait_until lab user test -e busy

	for _ in 1 2 3; do
		assert_matches "$(lab user srun -w n1 printenv FABRIC_CHECK_VERDICT)" '^(pass|unknown)$' "the verdict"
	done
	assert_eq "$(job_field "$neighbour" JobState)" RUNNING "the neighbour's state"
	assert_none_drained
}
