# shellcheck shell=bash
# What must not disturb a full check: a lost node, another job, others on its ports, and another version.

. tests/slurm/rendezvous.sh

PORT=7000
# What root proves itself with.
PROOF=$CLUSTER/munge/socket
! is_run_with --auth-slurm || PROOF=/etc/slurm/slurm.key

test_a_killed_prolog_drains_nobody() {
	set_policy "checks: {deadline: {quick: 30s, full: 12s}, tcp_ports: $PORT-$PORT}"
	steer_checks
	start_cluster

	doom_prolog n2
	delay_node n3
	job=$(submit "srun sh -c '$LEVEL'" -N3 --fabric-check=full)
	wait_until connections_are $PORT 2
	kill_prolog n2
	wait_until connections_are $PORT 1
	release_node n3
	wait_for_job "$job" COMPLETED
	output=$(<"$job.out")
	assert_contains "$(our_lines)" 'peer-absent: n2 did not take part to the end'
	assert_matches "$(shown)" '^n1: full unknown; n2: [a-z]+ unknown; n3: full unknown$'

	# n2 loses the first node, and n3 never finds it.
	wait_until no_job_is_completing
	doom_prolog n1
	delay_node n3
	job=$(submit "srun sh -c '$LEVEL'" -N3 --fabric-check=full)
	wait_until connections_are $PORT 2
	kill_prolog n1
	wait_until connections_are $PORT 0
	release_node n3
	wait_for_job "$job" COMPLETED
	output=$(<"$job.out")
	assert_contains "$(our_lines)" 'peer-absent: the full check did not end, as its coordinator, n1, did not answer'
	assert_matches "$(shown)" '^n1: [a-z]+ unknown; n2: full unknown; n3: full unknown$'
	assert_eq "$(drained_nodes)" ''
	assert_eq "$(job_field "$job" RestartCnt)" 0 'the restart count'
}

# Jobs 102 and 103 both try the same port first, so the second has to move on.
test_two_jobs_share_nodes_and_ports() {
	local jobs=()

	set_slurm FirstJobId=102
	set_full_policy "tcp_ports: $PORT-$((PORT + 1))"
	steer_checks
	delay_node n3
	start_cluster
	for _ in 1 2; do
		jobs+=("$(submit "srun sh -c '$LEVEL'" -w 'n[1-3]' -N3 --fabric-check=full)")
	done
	wait_until connections_are $PORT 2
	wait_until connections_are $((PORT + 1)) 2
	release_node n3
	for job in "${jobs[@]}"; do
		assert_only_summary "$job"
		assert_eq "$(shown)" 'n1: full pass; n2: full pass; n3: full pass'
	done
}

test_bad_peers_are_dropped_and_change_nothing() {
	local act bad_peer=("$TOOLS/bad_peer" "$PORT" "$PROOF")
	local users_peer=(as_user "$TOOLS/bad_peer" "$PORT" "$CLUSTER/munge/socket")

	needs_munged
	set_full_policy "tcp_ports: $PORT-$PORT"
	steer_checks
	delay_node n2
	start_cluster
	job=$(submit "srun sh -c '$LEVEL'" -N2 --fabric-check=full)
	wait_until connections_are $PORT 1
	exec {silent}<>"/dev/tcp/127.0.0.1/$PORT"

	assert_eq "$("${bad_peer[@]}" "job $job start 0" join)" welcomed 'as proof of the method, a true request'
	for act in no-credential hello-first oversized no-such-node other-role other-connection node-has-joined; do
		assert_eq "$("${bad_peer[@]}" "job $job start 0" $act)" dropped $act
		assert_eq "$("${bad_peer[@]}" "job $job start 0" $act 200)" dropped "$act, with another version"
	done
	assert_eq "$("${bad_peer[@]}" "job $job start 0" replay | xargs)" 'welcomed dropped' replay
	assert_eq "$("${bad_peer[@]}" "job $job start 0" bad-hello | xargs)" 'welcomed dropped' bad-hello
	assert_eq "$("${bad_peer[@]}" "job $((job + 1)) start 0" join)" dropped 'another job'
	assert_eq "$("${bad_peer[@]}" "job $job start 1" join)" dropped 'another start'
	assert_eq "$("${users_peer[@]}" "job $job start 0" join)" dropped 'another user'
	assert_eq "$("${users_peer[@]}" "job $job start 0" join 200)" dropped 'another user and version'

	release_node n2
	assert_only_summary "$job"
	assert_eq "$(shown)" 'n1: full pass; n2: full pass'
	assert_eq "$(drained_nodes)" ''
	exec {silent}<&-
}

# The port is the one that job 101 tries first.
test_a_silent_listener_only_delays_the_check() {
	local port=$((PORT + 1)) listener

	"$TOOLS/bad_peer" "$port" '' '' listen >"$TEST_TMP/listener" &
	listener=$!
	set_policy "checks: {deadline: {quick: 30s, full: 24s}, tcp_ports: $PORT-$((PORT + 1))}"
	start_cluster
	wait_until grep -q listening "$TEST_TMP/listener"
	job=$(submit "srun sh -c '$LEVEL'" -N2 --fabric-check=full)
	wait_until connections_are "$port" 2
	assert_only_summary "$job"
	assert_eq "$(shown)" 'n1: full pass; n2: full pass'
	kill "$listener"
}

# stand_in_for NODE ACT SESSION VERSION: its prolog gives way to bad_peer.
stand_in_for() {
	before_each_check <<-EOF
		while [[ -e $CLUSTER/\$SLURMD_NODENAME/delayed ]]; do sleep 0.1; done
		if [[ \$SLURMD_NODENAME == $1 ]]; then
			exec $TOOLS/bad_peer $PORT $PROOF '$3' $2 $4 >$CLUSTER/answers 2>&1
		fi
	EOF
}

test_a_node_of_another_version_means_the_quick_check_at_once() {
	set_full_policy "tcp_ports: $PORT-$PORT"
	stand_in_for n2 join 'job 101 start 0' 200
	delay_node n2
	delay_node n4
	start_cluster
	job=$(submit "srun sh -c '$LEVEL'" -N4 --fabric-check=full)
	wait_until connections_are $PORT 2
	release_node n2
	wait_until grep -qs welcomed "$CLUSTER/answers"
	release_node n4
	wait_for_job "$job" COMPLETED
	output=$(without_waits_for_steps <"$job.out")
	assert_contains "$(our_lines)" 'n2 runs another version of fabric-check, so the quick check ran'
	assert_matches "$(shown)" '^n1: quick pass; n2: [a-z ]+; n3: quick pass; n4: quick pass$'
	assert_eq "$(drained_nodes)" ''
}

test_a_first_node_of_another_version_means_the_quick_check_at_once() {
	set_full_policy "tcp_ports: $PORT-$PORT"
	stand_in_for n1 welcome 'job 101 start 0' 0
	start_cluster
	run_step -N2 --fabric-check=full sh -c "$LEVEL"
	assert_matches "$(shown)" 'n2: quick pass$'
	assert_contains "$(logged_by n2)" 'n1 runs another version of fabric-check, so the quick check ran'
	assert_eq "$(drained_nodes)" ''
}

# The port is the one that job 101 tries first.
test_a_listener_of_another_version_and_another_job_changes_nothing() {
	local listener

	set_full_policy "tcp_ports: $PORT-$((PORT + 1))"
	start_cluster
	"$TOOLS/bad_peer" $((PORT + 1)) "$PROOF" 'job 7 start 0' welcome 3 >"$TEST_TMP/listener" &
	listener=$!
	wait_until grep -q listening "$TEST_TMP/listener"
	run_step -N2 --fabric-check=full sh -c "$LEVEL"
	assert_eq "$(shown)" 'n1: full pass; n2: full pass'
	wait "$listener"
	assert_contains "$(<"$TEST_TMP/listener")" dropped
}
