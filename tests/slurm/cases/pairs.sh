# shellcheck shell=bash
# fabric-check pairs: the full check by hand, which drains nothing.

. tests/slurm/rendezvous.sh

# pairs_on NODE OPTION...: as clush would start it.
pairs_on() {
	timeout 60 "$PROGRAM" pairs --node "$1" --sysroot "$CLUSTER/$1/sysroot" \
		--munge-socket "$CLUSTER/munge/socket" "${@:2}"
}

test_pairs_runs_under_srun_and_by_hand() {
	local others

	needs_munged
	set_full_policy ''
	start_cluster
	capture as_user srun -N3 --ntasks-per-node=2 "$PROGRAM" pairs --sysroot /srv/sysroot --json
	assert_eq "$status" 3 "with no rail to test, after '$output', the status"
	assert_eq "$(grep -c '^{' <<<"$output")" 1 "in '$output', the number of results"
	assert_matches "$output" '"verdict": ?"unknown", ?"pairs": ?0,.*"findings": ?\[\]'
	# Under rl_enable, a call from each node would use up what the user is allowed.
	assert_lacks "$(sdiag)" REQUEST_NODE_INFO_SINGLE

	# The nodes of a list need names that resolve.
	echo '127.0.0.1 n1' >>/etc/hosts
	set_port down n2
	pairs_on n2 --nodes 'n[1-2]' --all >"$TEST_TMP/others" 2>&1 &
	others=$!
	capture pairs_on n1 --nodes 'n[1-2]' --all
	wait "$others"
	assert_eq "$status" 2 "after '$output', the status"
	assert_contains "$output" 'fail port-down on n2'
	assert_eq "$(<"$TEST_TMP/others")" '' 'what the other node printed'
	assert_eq "$(drained_nodes)" ''

	set_policy 'checks: {deadline: {quick: 30s, full: 1s}}'
	capture pairs_on n3 --nodes 'n[1,3]'
	assert_eq "$status" 3 "after '$output', the status"
	assert_contains "$output" 'no result from the first node, n1'
	capture pairs_on n1 --nodes 'n[1,3]'
	assert_eq "$status" 3 "after '$output', the status"
	assert_matches "$output" 'peer-absent.*n3'
}

test_pairs_judges_no_machine_in_anothers_name() {
	start_cluster
	scontrol update NodeName=n4 NodeHostname=other NodeAddr=192.0.2.4
	capture "$PROGRAM" pairs --node n4 --nodes 'n[3-4]'
	assert_eq "$status" 3 "after '$output', the status"
	assert_contains "$output" 'n4 is another machine'
	assert_eq "$(records_of n4 pairs)" ''
}

# assert_pairs_refuses PART OPTION...
assert_pairs_refuses() {
	capture pairs_on n1 "${@:2}"
	assert_eq "$status" 3 "after '$output', the status"
	assert_contains "$output" "$1"
}

test_pairs_refuses_what_it_cannot_run() {
	assert_pairs_refuses 'run this under srun'
	assert_pairs_refuses 'n1, is not in n[2-3]' --nodes 'n[2-3]'
	assert_pairs_refuses 'no two nodes' --nodes n1
	assert_pairs_refuses 'n[1-' --nodes 'n[1-'
	assert_pairs_refuses '--all is limited to 256 nodes' --nodes 'n[1-257]' --all
}
