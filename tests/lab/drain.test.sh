# shellcheck shell=bash disable=SC2016,SC2154
# A real fault drains its node, and the job is cared for.

# Slurm gives a two-node job n1 and n2 first, and runs its script on n1.
assert_batch_job_moves() { # BROKEN_NODE REASON_REGEX
	local job runs

	job=$(submit -N2 'echo started on $(scontrol show hostnames) >>runs')
	await_completion "$job"

	runs=$(lab user cat runs)
	assert_matches "$runs" '^started on n[1-4] n[1-4]$' "the record of the one run"
	assert_lacks "$runs" "$1"
	assert_eq "$(job_field "$job" Restarts)" 1 "the job's restart count"
	assert_drained "$1" "^fabric: $2 \(job $job\)$"
}

assert_srun_is_refused() { # BROKEN_NODE CODE
	assert_refused -N2 "$1" "$2"
	assert_drained "$1" "^fabric: $2 "
}

test_port_down_drains_the_node_and_the_batch_job_runs_elsewhere() {
	lab break n1 port-down
	assert_batch_job_moves n1 "port-down rxe0:1 is Down/Disabled, want Active"
}

test_missing_provider_drains_the_node_and_the_batch_job_runs_elsewhere() {
	lab break n2 provider
	assert_batch_job_moves n2 "verbs-open .*"
}

test_one_dead_rail_is_explained_to_an_srun_user_whose_job_runs_on_the_other() {
	lab break n2 port-down 1
	run_job "srun -N2 --mpi=pmix pingpong"
	assert_told "$output" n2 port-down
	assert_line "$output" "1048576 ok"
	assert_drained n2 "^fabric: port-down "
}

test_missing_provider_is_explained_to_an_srun_user() {
	lab break n1 provider
	assert_srun_is_refused n1 verbs-open
}

test_failed_loopback_is_explained_to_an_srun_user() {
	lab break n2 loopback 0
	lab break n2 loopback 1
	assert_srun_is_refused n2 verbs-transfer
}

test_port_down_is_seen_despite_a_reusable_pass() {
	assert_eq "$(lab user srun -w n1 printenv FABRIC_CHECK_VERDICT)" pass "the first verdict"
	lab break n1 port-down
	assert_warned "-w n1" n1 port-down
	assert_drained n1 "^fabric: port-down "
}

test_an_mpi_job_waits_while_no_node_has_a_link_and_runs_after_the_mend() {
	local job node

	edit_policy nodes '1i drain: {budget: 0, max_requeues: 1}'
	for node in n1 n2; do
		lab break "$node" port-down 0
		lab break "$node" port-down 1
	done
	job=$(submit "-N2 --exclude=n3,n4" 'srun --mpi=pmix pingpong')
	run_job "srun -w n1 true"
	WAIT_INTERVAL=1 wait_until lab on head "scontrol show job $job | grep -q 'requeues 2'"
	lab mend n1
	lab mend n2
	await_completion "$job"

	output=$(lab user cat output)
	assert_line "$output" "1048576 ok"
	assert_contains "$output" "this job was requeued"
}

test_old_firmware_drains_the_node_and_its_job_finishes() {
	local job output

	lab break n2 firmware
	job=$(submit "-w n1,n2" 'srun --mpi=pmix pingpong')
	await_completion "$job"

	output=$(lab user cat output)
	assert_contains "$output" "1048576 ok"
	assert_told "$output" n2 firmware
	assert_eq "$(job_field "$job" Restarts)" 0 "the job's restart count"
	assert_drained n2 "^fabric: firmware rxe0:1 .*20\.28\.1002.* \(job $job\)$"
}
