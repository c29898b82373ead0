# shellcheck shell=bash
# What the prolog can't see: the user's own limits and variables. They never drain a node.

. tests/slurm/jobs.sh

VERDICT=$(show FABRIC_CHECK_VERDICT)

test_a_low_memlock_limit_is_told_once_with_the_remedy() {
	start_cluster
	ulimit -S -l 64
	run_batch "srun true; srun sh -c '$VERDICT'" -N2
	assert_one_line memlock '64 KiB' 'ulimit -l unlimited' --propagate=NONE
	assert_eq "$(shown)" 'n1: warn; n2: warn'
	run_step -N2 sh -c 'ulimit -l'
	assert_one_line memlock '64 KiB'
	assert_eq "$(grep -cx 64 <<<"$output")" 2 'the tasks that had that limit'
	run_batch "srun sh -c '$VERDICT; ulimit -l'" --propagate=NONE
	assert_eq "$(xargs <<<"$output")" "n1: pass $(ulimit -H -l)" 'after the remedy, the output'
	assert_eq "$(drained_nodes)" ''
}

test_a_value_that_cannot_work_stays_and_is_told_once() {
	local seen

	seen=$(show UCX_NET_DEVICES FABRIC_CHECK_VERDICT)
	set_mixed_mtu_policy
	start_cluster
	UCX_NET_DEVICES=mlx4_0:1 run_batch "srun true; srun sh -c '$seen'" -N2
	assert_one_line user-env UCX_NET_DEVICES "'mlx4_0:1'"
	assert_eq "$(shown)" 'n1: mlx4_0:1 warn; n2: mlx4_0:1 warn'
	UCX_NET_DEVICES=mlx4_0:1 run_step -N2 true
	assert_one_line user-env "'mlx4_0:1'"
	UCX_NET_DEVICES=mlx5_2:1 run_step -w 'n[2-4]' sh -c "$seen"
	assert_one_line 'n3: user-env' "'mlx5_2:1'"
	assert_eq "$(shown)" 'n2: mlx5_2:1 pass; n3: mlx5_2:1 warn; n4: mlx5_2:1 warn'
	assert_eq "$(drained_nodes)" ''
}

test_ours_yield_to_a_value_that_they_would_clash_with() {
	local seen

	seen=$(show OMPI_MCA_btl_openib_if_include I_MPI_DAPL_PROVIDER DAT_OVERRIDE FI_PROVIDER UCX_NET_DEVICES)
	set_policy 'groups: [{name: all, ports: [{}], export: [ucx, openmpi, dapl, libfabric]}]'
	fake_dat_conf "$CLUSTER/n1/sysroot" ofa-a oscm 'mlx5_1 1' ofa-b oucm 'mlx5_1 1'
	start_cluster
	run_batch "OMPI_MCA_btl_openib_if_exclude=x I_MPI_OFI_PROVIDER=mlx I_MPI_DAPL_PROVIDER=ofa-b srun sh -c '$seen'
		DAT_OVERRIDE=/own I_MPI_DAPL_PROVIDER=own srun sh -c '$seen'"
	assert_eq "$(xargs <<<"$output")" 'n1: unset ofa-b unset unset mlx5_1:1 n1: mlx5_1:1 own /own unset mlx5_1:1'
	I_MPI_DAPL_PROVIDER='ofa-a, ofa-b' run_step true
	assert_one_line user-env I_MPI_DAPL_PROVIDER
}

test_a_user_who_takes_ucx_off_rdma_keeps_a_network() {
	local seen

	seen=$(show UCX_NET_DEVICES UCX_TLS UCX_CONFIG_DIR)
	set_policy 'groups: [{name: all, ports: [{}], ucx: {tls: [rc, self]}}]'
	start_cluster
	UCX_TLS=tcp,self run_batch "$seen; srun -N1 -w n2 sh -c '$seen'" -N2
	assert_eq "$(xargs <<<"$output")" 'n1: unset tcp,self unset n2: unset tcp,self unset'
	echo UCX_NET_DEVICES=eth0 >ucx.conf
	run_batch "$seen; srun -N1 -w n2 /bin/sh -c '$seen'" -N2 --export=NONE
	assert_eq "$(xargs <<<"$output")" 'n1: unset unset unset n2: unset unset unset' "with the user's own file"
	run_step -w n1 sh -c "$seen"
	assert_eq "$output" 'n1: unset unset unset' 'from srun alone'
}

test_ucx_conf_holds_no_line_that_ucx_would_cut() {
	local rail

	for rail in {10..22}; do
		fake_device "$CLUSTER/n1/sysroot" "rocep1${rail}s0f0"
	done
	set_policy 'groups: [{name: all, ports: [{}]}]'
	start_cluster
	# shellcheck disable=SC2016 # For the job's shell.
	run_batch 'cat "/run/fabric-check/job.$SLURM_JOB_ID/ucx.conf"; srun -N1 -w n1 printenv UCX_NET_DEVICES' -w 'n[1-2]'
	assert_lacks "$output" UCX_NET_DEVICES=
	assert_contains "$output" rocep122s0f0:1
}
