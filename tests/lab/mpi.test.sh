# shellcheck shell=bash disable=SC2016,SC2154
# Open MPI over UCX, on the settings that we export.

# A loopback never reaches the switch, so this counts only traffic between nodes.
fabric_bytes_to() {
	lab on head "cat /sys/class/net/$1-rail?/statistics/tx_bytes" | awk '{sum += $1} END {print sum}'
}

test_mpi_passes_a_mebibyte_with_only_our_settings() {
	local before

	assert_eq "$(lab user 'env | grep -E "^(UCX|OMPI)_" || true')" "" "the user's own settings"
	before=$(fabric_bytes_to n2)
	capture lab user 'srun -w n1,n2 --mpi=pmix pingpong'

	((status == 0)) || fail "srun exited $status: $output"
	assert_contains "$output" "1048576 ok"
	assert_lacks "$output" "fabric-check: "
	(($(fabric_bytes_to n2) - before >= 1048576)) || fail "the bytes did not cross the fabric"
}

test_mpi_ranks_get_their_own_nodes_device_names() {
	local job output

	lab break n2 rename 0
	lab break n2 rename 1
	job=$(submit "-w n1,n2" 'srun sh -c "echo \$(hostname) \$UCX_NET_DEVICES"; srun --mpi=pmix pingpong')
	await_completion "$job"

	output=$(lab user cat output)
	assert_eq "$(grep '^n[12] ' <<<"$output" | sort)" $'n1 rxe0:1,rxe1:1\nn2 qib0:1,qib1:1' "the devices"
	assert_contains "$output" "1048576 ok"
}
