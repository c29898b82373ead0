# shellcheck shell=bash disable=SC2034,SC2154
# `fabric-check pairs`, the full check by hand.

# Each verbs transfer's "result largest_bytes", once.
TRANSFERS='[.transfers[] | select(.through == "verbs") | "\(.result) \(.largest_bytes)"] | unique | join(", ")'

test_pairs_tests_every_pair_outside_slurm() {
	set_check nodes "max_message: 16KiB"
	report=$(LAB_TIMEOUT=200 lab on nodes "fabric-check pairs --nodes 'n[1-4]' --all --json")
	assert_findings ""
	assert_report '"\(.verdict) \(.pairs)"' "pass 6"
	assert_report "$TRANSFERS" "pass 65536"
	assert_report '[.transfers[] | select(.kbps > 0) | .from + .from_port + .to] | unique | length' 24
	assert_report '[.transfers[] | select(.through == "ucx" and .result == "pass") | .from] | unique | length' 4
	# What a node that was drained for a fault between nodes needs in order to return.
	report=$(lab on n2 fabric-check history --raw | jq -c 'select(.event == "pairs")' | tail -n 1)
	assert_report '"\(.proved) \([.ports[] | select(.kbps > 0)] | length)"' "true 2"
}

test_pairs_shows_a_user_a_matrix_and_drains_nothing() {
	local rate='+0\.[0-9]+'

	set_check nodes "max_message: 16KiB"
	set_check nodes "link_test: false"
	lab break n3 jumbo-drop
	capture lab user srun -w n1,n2,n3 fabric-check pairs
	assert_eq "$status" 2 "the exit status: $output"
	assert_contains "$output" "fabric-check: round 1: transfers, 1 pair"
	# The switch port drops only what goes towards n3.
	assert_matches "$output" $'\n'"n1 +\\. $rate +FAIL"$'\n'"n2 $rate +\\. +FAIL"$'\n'"n3 +ok +ok +\\."
	assert_contains "$output" "fail peer-transfer on n3: rxe0:1 "
	assert_none_drained
}

# Rail 0 connects through rdma_cm, and rail 1 directly.
test_pairs_writes_up_to_four_mebibytes_also_through_rdma_cm() {
	local connections='cat /sys/class/infiniband/rxe0/ports/1/cm_rx_msgs/req' before

	lab break n1 iwarp
	lab break n2 iwarp
	before=$(lab on n2 "$connections")
	report=$(lab user srun -w n1,n2 fabric-check pairs --json)
	assert_findings ""
	assert_report "$TRANSFERS" "pass 4194304"
	assert_report '[.transfers[] | "\(.through) \(.from_port)"] | unique | join(", ")' \
		"ucx rxe1:1, verbs rxe0:1, verbs rxe1:1"
	(($(lab on n2 "$connections") > before)) || fail "n2 got no connection request"
}
