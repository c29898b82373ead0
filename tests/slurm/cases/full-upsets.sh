# shellcheck shell=bash
# What must not disturb a full check: a lost node, another job, and strangers on its ports.

. tests/slurm/rendezvous.sh

PORT=7000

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
	assert_contains "$(our_lines)" 'peer-absent n2 did not take part to the end'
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
	assert_contains "$(our_lines)" 'peer-absent the full check did not end, for want of its first node, n1'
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

build_stranger() {
	gcc -D_GNU_SOURCE -I/mnt -o "$TEST_TMP/stranger" /mnt/tests/slurm/stranger.c \
		/opt/build/obj/prolog/peer/{channel,credential}.o /opt/build/obj/util/*.o
}

test_strangers_are_dropped_and_change_nothing() {
	local act stranger=("$TEST_TMP/stranger" "$PORT" "$CLUSTER/munge/socket")

	build_stranger
	set_full_policy "tcp_ports: $PORT-$PORT"
	steer_checks
	delay_node n2
	start_cluster
	job=$(submit "srun sh -c '$LEVEL'" -N2 --fabric-check=full)
	wait_until connections_are $PORT 1
	exec {silent}<>"/dev/tcp/127.0.0.1/$PORT"

	assert_eq "$("${stranger[@]}" "job $job start 0" knock)" welcomed 'as proof of the method, a true knock'
	for act in no-credential hello-first oversized no-such-seat other-role other-connection taken-seat; do
		assert_eq "$("${stranger[@]}" "job $job start 0" $act)" dropped $act
	done
	assert_eq "$("${stranger[@]}" "job $job start 0" replay | xargs)" 'welcomed dropped' replay
	assert_eq "$("${stranger[@]}" "job $job start 0" bad-hello | xargs)" 'welcomed dropped' bad-hello
	assert_eq "$("${stranger[@]}" "job $((job + 1)) start 0" knock)" dropped 'another job'
	assert_eq "$("${stranger[@]}" "job $job start 1" knock)" dropped 'another start'
	assert_eq "$(as_user "${stranger[@]}" "job $job start 0" knock)" dropped 'another user'

	release_node n2
	assert_only_summary "$job"
	assert_eq "$(shown)" 'n1: full pass; n2: full pass'
	assert_eq "$(drained_nodes)" ''
	exec {silent}<&-
}

# The port is the one that job 101 tries first.
test_a_silent_listener_only_delays_the_check() {
	local port=$((PORT + 1)) squatter

	build_stranger
	"$TEST_TMP/stranger" "$port" '' '' squat >"$TEST_TMP/squatter" &
	squatter=$!
	set_policy "checks: {deadline: {quick: 30s, full: 24s}, tcp_ports: $PORT-$((PORT + 1))}"
	start_cluster
	wait_until grep -q listening "$TEST_TMP/squatter"
	job=$(submit "srun sh -c '$LEVEL'" -N2 --fabric-check=full)
	wait_until connections_are "$port" 2
	assert_only_summary "$job"
	assert_eq "$(shown)" 'n1: full pass; n2: full pass'
	kill "$squatter"
}
