# shellcheck shell=bash disable=SC2016,SC2154
# The link test and the full check before a job, against faults that no loopback can see.

FULL=--fabric-check=full

# For tests that are not about the largest sizes: the ladder then ends at 64 KiB.
use_small_messages() {
	set_check nodes "max_message: 16KiB"
}

# assert_warned SRUN_OPTIONS PART PART: the job runs, as some rail still moves bytes or nobody is blamed.
assert_warned() {
	run_job "srun $1 true"
	assert_told "$output" "$2" "$3"
	assert_contains "$output" "the job runs"
}

test_by_default_only_the_node_whose_second_rail_drops_jumbo_frames_is_drained() {
	lab break n3 jumbo-drop 1
	assert_warned -N4 n3 peer-transfer
	assert_drained n3 '^fabric: peer-transfer rxe1:1 fails with two healthy partners; from n[124], WRITE of 2048 bytes'
}

test_full_check_blames_no_node_that_is_alone_in_its_group() {
	use_small_messages
	use_only_rail nodes 0
	edit_policy nodes 's/^  - name: lab/  - \&lab\n    nodes: n[1-2]/; $i\  - {<<: *lab, nodes: n3}'
	lab break n3 jumbo-drop
	assert_warned "-w n1,n2,n3 $FULL" peer-transfer "no other node of its group"
	assert_none_drained
}

test_by_default_jumbo_drop_between_two_nodes_is_mended_and_neither_is_blamed() {
	lab break n2 jumbo-drop 0
	lab break n2 jumbo-drop 1
	run_job "srun -w n1,n2 --mpi=pmix sh -c 'echo \$(hostname) \$UCX_RC_PATH_MTU; exec pingpong'"
	assert_contains "$output" "fabric-check: peer-mtu: "
	assert_line "$output" "n1 1024"
	assert_line "$output" "n2 1024"
	assert_line "$output" "1048576 ok"
	run_job "UCX_TLS=ud,self srun -w n1,n2 $FULL --mpi=pmix pingpong"
	assert_contains "$output" "fabric-check: peer-mtu: "
	assert_line "$output" "1048576 ok"
	assert_none_drained

	set_check nodes "link_test: false"
	# Soft-RoCE retries for ever by default; a limit turns UCX's hang into an error.
	capture lab user 'UCX_RC_RETRY_COUNT=1 srun -w n1,n2 --kill-on-bad-exit --mpi=pmix pingpong'
	assert_contains "$output" "1024 ok"
	assert_lacks "$output" "2048 ok"
	assert_contains "$output" "retry counter exceeded"
}

test_by_default_ends_on_different_path_mtus_are_shown_and_mended() {
	edit_policy nodes '/mtu: 4096/d'
	lab break n2 port-mtu
	run_job "srun -w n1,n2 --mpi=pmix sh -c 'echo \$(hostname) \$UCX_RC_PATH_MTU; exec pingpong'"
	assert_matches "$output" 'peer-mtu: from n. rxe0:1 to n. rxe0:1, at path MTUs .*: remote invalid request error'
	assert_line "$output" "n1 2048"
	assert_line "$output" "n2 2048"
	assert_line "$output" "1048576 ok"
	assert_none_drained
}

test_full_check_drains_the_node_behind_a_slow_link() {
	use_small_messages
	edit_policy nodes 's/^\( *\)count: 2/&\n\1bandwidth: 0.012/'
	lab break n2 slow-link
	assert_warned "-N4 $FULL" n2 peer-bandwidth
	assert_drained n2 '^fabric: peer-bandwidth rxe0:1 is slow with two healthy partners: 0\.0[01][0-9]* Gb/s from n[134]'
}

test_by_default_the_node_behind_a_crawling_link_is_drained() {
	lab break n2 crawl
	assert_warned -N4 n2 peer-bandwidth
	assert_drained n2 '^fabric: peer-bandwidth rxe0:1 is slow with two healthy partners: 0\.00[01][0-9]* Gb/s from n[134]'
}

# Four at a time, in a ring, so that each job shares both its nodes with others.
test_full_check_passes_twenty_jobs_that_share_nodes() {
	use_small_messages
	use_only_rail nodes 0
	LAB_TIMEOUT=400 run_job "for nodes in n1,n2 n2,n3 n3,n4 n1,n4; do
		for _ in {1..5}; do srun -Q -w \$nodes $FULL printenv FABRIC_CHECK_VERDICT; done &
	done 2>&1 | cat"
	assert_eq "$(grep -cx pass <<<"$output")" 40 "the tasks that saw a pass"
	assert_eq "$(grep -c '^fabric-check: full check: 1 pair tested on 1 rail, 1 through UCX; median' <<<"$output")" \
		20 "the summaries"
	assert_eq "$(wc -l <<<"$output")" 60 "the number of lines"
	assert_none_drained
}

# A loopback never reaches the adapter, so bytes there are a partner's.
kill_prolog_during_transfers() { # NODE
	lab on "$1" <<'END'
		counter=/sys/class/net/rail0/statistics/rx_bytes
		read -r start <$counter
		touch /run/lab/watching
		while read -r now <$counter && ((now - start < 50000)); do sleep 0.05; done
		kill -KILL "$(pgrep -of '^[^ ]*fabric-check prolog')"
END
}

assert_job_outlives_prolog_on() { # NODE
	local killer

	use_small_messages
	kill_prolog_during_transfers "$1" &
	killer=$!
	wait_until lab on "$1" rm /run/lab/watching
	run_job "srun -w n1,n2,n3 $FULL printenv FABRIC_CHECK_VERDICT"
	wait "$killer"
	assert_eq "$(grep -cx unknown <<<"$output")" 3 "the tasks that ran with the verdict unknown"
	assert_none_drained
}

test_full_check_outlives_a_killed_node() {
	assert_job_outlives_prolog_on n2
	assert_contains "$output" "peer-absent: n2 did not take part to the end"
}

test_full_check_outlives_a_killed_first_node() {
	assert_job_outlives_prolog_on n1
	assert_contains "$output" "its coordinator, n1, did not answer: the connection was lost"
}
