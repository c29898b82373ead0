# shellcheck shell=bash disable=SC2016,SC2154
# What verbs alone would pass: UCX, DAPL, and what root can't see.

UCX_PROOFS='[.ports[] | "\(.loopback) \(.ucx) \(.ucx_reused)"] | unique | join(", ")'
WRONG_STACK='ibv_query_device(rxe0) returned 38'

install_ucx_for_another_stack() { # NODE FOLDER
	local library=build/doubles/ucx-wrong-stack/libucp.so.0

	make -s -C "$top" "$library"
	cp "$top/$library" "$top/build/lab/shared/"
	lab on "$1" install -D -m 755 -t "$2" /lab/libucp.so.0
}

test_ucx_for_another_stack_drains_only_if_it_is_the_sites() {
	install_ucx_for_another_stack n1 /opt/hpcx/lib
	capture lab user 'LD_LIBRARY_PATH=/opt/hpcx/lib srun -w n1 sh -c "printenv FABRIC_CHECK_VERDICT; fabric-check check"'
	assert_eq "$status" 2 "the exit status: $output"
	assert_line "$output" pass
	assert_contains "$output" "rxe0:1 fails with your UCX: $WRONG_STACK"
	assert_none_drained

	check n1
	assert_report "$UCX_PROOFS" "pass pass true"

	edit_policy n1 's|ucx: {tls|ucx: {libraries: [/usr/lib/x86_64-linux-gnu, /opt/hpcx/lib], tls|'
	assert_warned "-w n1" n1 ucx
	assert_contains "$output" "the UCX in /opt/hpcx/lib: $WRONG_STACK"
	assert_drained n1 '^fabric: ucx rxe0:1 .*returned 38'
}

test_ucx_that_would_hang_fails_before_launch() {
	set_check n1 "deadline: {quick: 10s, ucx: 15s}"
	lab break n1 ucx-hang
	# The shorter timeout turns the hang into an error.
	capture lab user 'UCX_UD_ETH_DGID_CHECK=y UCX_UD_TIMEOUT=2s srun -w n2,n3 --kill-on-bad-exit --mpi=pmix pingpong'
	assert_lacks "$output" "256 ok"
	assert_contains "$output" "unhandled timeout error"

	assert_warned "-w n1" n1 ucx
	assert_drained n1 '^fabric: ucx rxe0:1 fails with UCX: .*saw no completion'
}

test_low_memlock_is_told_and_drains_nothing() {
	run_job 'ulimit -S -l 64; srun -w n1 sh -c "printenv FABRIC_CHECK_VERDICT; ib_write_bw -d rxe0 -s 1048576 -n 5 &
		sleep 1; ib_write_bw -d rxe0 -s 1048576 -n 5 localhost; wait"'
	assert_contains "$output" "Couldn't allocate MR"
	assert_line "$output" warn
	assert_contains "$output" "n1: memlock: the job may lock only 64 KiB, too little for RDMA; run 'ulimit -l unlimited'"

	lab break n1 memlock
	run_job 'srun -w n1 true'
	assert_told "$output" n1 "memlock: .* LimitMEMLOCK=infinity"
	assert_none_drained
}

test_device_that_only_root_can_open_drains_its_node() {
	lab break n1 device-mode 1
	lab on n1 ibv_devinfo -d rxe1
	assert_fails lab on n1 setpriv --reuid alice --regid alice --init-groups ibv_devinfo -d rxe1
	assert_warned "-w n1" n1 device-access
	assert_drained n1 '^fabric: device-access .*uverbs1'
}

# Debian 13 dropped DAPL.
if grep -qsx VERSION_CODENAME=bookworm /etc/os-release; then
	test_dapl_gets_the_entry_of_the_cabled_port_from_a_stale_registry() {
		edit_policy n1 's/count: 2/count: 1/; s/openmpi]/openmpi, dapl]/'
		lab break n1 dat-conf
		lab break n1 port-down 0
		capture lab on n1 dtest -P ofa-v2-mlx4_0-1
		assert_contains "$output" "device mlx4_0 not found"

		lab user <<'END'
cat >dapl <<'TASK'
env | grep ^I_MPI
echo registry $(cut -d' ' -f1 "$DAT_OVERRIDE")
stdbuf -oL dapltest -T S -D "$I_MPI_DAPL_PROVIDER" >server &
until grep -qs Ready server; do sleep 0.2; done
dapltest -T T -s n1 -D "$I_MPI_DAPL_PROVIDER" -i 2 -V client SR 65536 server SR 65536
kill $!
TASK
END
		run_job 'srun -w n1 bash dapl'
		assert_told "$output" n1 "dapl-stale: .* ofa-v2-mlx4_0-1"
		assert_line "$output" I_MPI_DAPL_PROVIDER=ofa-v2-rxe1-1
		assert_line "$output" I_MPI_FALLBACK=0
		assert_line "$output" "registry ofa-v2-rxe1-1 ofa-v2-rail1"
		assert_matches "$output" 'Total Send +: +0\.1[0-9] MB'
		assert_none_drained
	}
fi
