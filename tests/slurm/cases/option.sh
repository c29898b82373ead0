# shellcheck shell=bash
# The --fabric-check option: where it can be given, and what each value does.

. tests/slurm/jobs.sh

LEVEL=$(show FABRIC_CHECK_LEVEL FABRIC_CHECK_VERDICT)

# With every port down, a job runs only if `off` reached the prolog.
start_cluster_where_only_off_runs() {
	set_policy 'checks: {allow: [quick, full, off], deadline: {quick: 30s}}'
	set_port down "${NODES[@]}"
	start_cluster
}

test_quick_runs_unasked() {
	start_cluster
	run_step -N2 sh -c "$LEVEL"
	assert_eq "$(shown)" 'n1: quick pass; n2: quick pass'
	assert_no_line
	run_batch "$LEVEL" --fabric-check=quick
	assert_eq "$output" 'n1: quick pass'
}

test_srun_and_salloc_take_the_option() {
	start_cluster_where_only_off_runs
	run_step -N2 --fabric-check=off sh -c "$LEVEL"
	assert_eq "$(shown)" 'n1: off unknown; n2: off unknown'
	run_step --export=NONE --fabric-check=off -w n3 /bin/sh -c "$LEVEL"
	assert_eq "$(shown)" 'n3: off unknown'
	output=$(as_user salloc -w n4 --fabric-check=off srun sh -c "$LEVEL" 2>&1)
	assert_eq "$(shown)" 'n4: off unknown'
	assert_eq "$(drained_nodes)" ''
}

test_sbatch_takes_the_option() {
	start_cluster_where_only_off_runs
	run_batch "$LEVEL" -w n1 --fabric-check=off
	assert_eq "$output" 'n1: off unknown' 'with a flag, the output'
	run_batch $'#SBATCH --fabric-check=off\n'"$LEVEL" -w n2
	assert_eq "$output" 'n2: off unknown' 'with #SBATCH, the output'
	run_batch "$LEVEL" -w n3 --export=NONE --fabric-check=off
	assert_eq "$output" 'n3: off unknown' 'with --export=NONE, the output'
	assert_eq "$(drained_nodes)" ''
}

test_a_bad_value_is_refused_at_submission() {
	local command

	start_cluster
	for command in 'srun --fabric-check=fast true' 'salloc --fabric-check=fast true' \
		'sbatch --fabric-check=fast --wrap=true'; do
		# shellcheck disable=SC2086
		capture as_user $command
		((status != 0)) || fail "accepted: $command"
		assert_matches "$output" 'quick.*full.*off' "the answer to '$command'"
	done
	assert_fails submit $'#SBATCH --fabric-check=fast\ntrue'
	assert_fails submit true --fabric-check=
	assert_eq "$(squeue -h -t all)" '' 'the queue'
}

run_with_unchecked_level() {
	SLURM_CONF=$TEST_TMP/slurm.conf UNCHECKED_LEVEL=$1 run_batch "$LEVEL" -w n1
}

test_a_bad_value_that_reaches_the_prolog_runs_quick() {
	local value

	set_policy 'checks: {allow: [quick, off], deadline: {quick: 30s}}'
	write_config_that_checks_no_value
	start_cluster
	run_with_unchecked_level off
	assert_eq "$output" 'n1: off unknown' 'proof that this way in works: the output'

	# shellcheck disable=SC2016
	for value in fast '--policy=/nowhere' '$(touch /tmp/ran) %s%n' "$(printf '%05000d' 0)"; do
		run_with_unchecked_level "$value"
		assert_eq "$output" 'n1: quick pass' "with '${value:0:30}', the output"
	done
	assert_eq "$(drained_nodes)" ''
	[[ ! -e /tmp/ran ]] || fail 'the value reached a shell'
}

# Slurm hands this variable to the option's callback on the node, where an error would drain it.
test_a_bad_value_that_reaches_a_step_is_ignored() {
	start_cluster
	run_batch "$LEVEL" --export=ALL,_SLURM_SPANK_OPTION_fabric_check_fabric_check=fast
	assert_eq "$output" 'n1: quick pass'
	assert_eq "$(drained_nodes)" ''
}

test_full_says_once_why_quick_ran() {
	set_slurm PrologFlags=
	start_cluster
	run_step -N3 --fabric-check=full sh -c "$LEVEL"
	assert_one_line 'the full check needs PrologFlags=Alloc, so the quick check ran'
	assert_eq "$(shown)" 'n1: quick pass; n2: quick pass; n3: quick pass'

	set_policy 'checks: {allow: [quick], deadline: {quick: 30s}}'
	run_step -N3 --fabric-check=full sh -c "$LEVEL"
	assert_one_line 'the policy does not allow --fabric-check=full, so the quick check ran'
	assert_eq "$(shown)" 'n1: quick pass; n2: quick pass; n3: quick pass'
}

test_full_still_stops_a_job() {
	needs_srun_to_be_cancelled
	set_port down n1
	start_cluster
	capture as_user srun --fabric-check=full sh -c "$RECORD_START"
	assert_eq "$(drained_nodes)" n1
	assert_eq "$(starts)" ''
}

test_off_runs_quick_unless_the_policy_allows_it() {
	needs_srun_to_be_cancelled
	start_cluster
	run_step -N2 --fabric-check=off sh -c "$(show FABRIC_CHECK_LEVEL UCX_NET_DEVICES)"
	assert_eq "$(shown)" 'n1: quick mlx5_1:1; n2: quick mlx5_2:1'
	assert_one_line off quick

	set_port down n1
	wait_until no_job_is_completing
	capture as_user srun --fabric-check=off sh -c "$RECORD_START"
	assert_eq "$(drained_nodes)" n1
	assert_eq "$(starts)" ''
}
