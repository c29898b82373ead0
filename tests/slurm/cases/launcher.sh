# shellcheck shell=bash
# A batch script's environment may be copied to other nodes, so it must be right on all of them.

. tests/slurm/jobs.sh

set_policy_for_all_consumers() {
	local node

	set_policy 'groups:' \
		'  - name: all' \
		'    ports: [{match: {driver: mlx5_core}}]' \
		'    ucx: {tls: [rc, self]}' \
		'    export: [ucx, openmpi, dapl, libfabric, nccl]'
	for node in "${NODES[@]}"; do
		fake_dat_conf "$CLUSTER/$node/sysroot" "ofa-$(device_of "$node")" oscm "$(device_of "$node") 1"
	done
}

# ./rank prints the devices that UCX, Open MPI, NCCL and DAPL would end up with, then any other device that a variable names.
write_rank() {
	write_script rank <<-'EOF'
		from_file() { sed -n "s/^$1=//p" "$2"; }
		ucx=${UCX_NET_DEVICES-$(from_file UCX_NET_DEVICES "$UCX_CONFIG_DIR/ucx.conf")}
		nccl=${NCCL_IB_HCA-$(from_file NCCL_IB_HCA "$NCCL_CONF_FILE")}
		openib=${OMPI_MCA_btl_openib_if_include-$(sed -n 's/^--mca btl_openib_if_include //p' "$OMPI_MCA_mca_base_envar_file_prefix")}
		echo "$1: $UCX_TLS $ucx $openib $nccl $(cut -d' ' -f1 "$DAT_OVERRIDE")" $(env | grep -o 'mlx5_[0-9]' | grep -v "${1#n}$")
	EOF
}

# ranks NODE...: what ./rank must print there.
ranks() {
	local node device

	for node; do
		device=$(device_of "$node")
		echo "$node: rc,self $device:1 $device:1 =$device:1 ofa-$device"
	done
}

test_every_rank_gets_its_own_nodes_devices() {
	set_policy_for_all_consumers
	write_rank
	# Like mpirun: starts a daemon on each node, and gives the ranks the caller's environment over the daemon's.
	write_script copying-launcher <<-'EOF'
		mapfile -d '' copied < <(env -0)
		srun /bin/bash -c 'exec env "$@" ./rank $SLURMD_NODENAME' - "${copied[@]}"
	EOF
	write_script script <<-'EOF'
		ranks() { srun "$@" /bin/sh -c './rank $SLURMD_NODENAME'; }
		./rank n1 >of-script
		ranks >of-srun
		ranks --export=NONE >of-export-none
		./copying-launcher >of-launcher
		srun --export=ALL /bin/sh -c "env | grep mlx5_ | sort | xargs" | sort >variables
		eval "$(/usr/local/bin/fabric-check env)"
		echo "$UCX_NET_DEVICES ${UCX_CONFIG_DIR-unset} $DAT_OVERRIDE" >after-eval
		ranks --export=ALL >of-srun-after-eval
		env -i /usr/local/bin/fabric-check env --plain --job "$SLURM_JOB_ID" >over-ssh
	EOF
	start_cluster
	run_batch ./script -N2
	assert_eq "$output" ''
	assert_eq "$(<of-script)" "$(ranks n1)"
	for file in of-srun of-export-none of-launcher of-srun-after-eval; do
		assert_eq "$(sort "$file")" "$(ranks n1 n2)" "$file"
	done
	assert_eq "$(tail -n1 variables)" "FI_VERBS_DEVICE_NAME=mlx5_2 I_MPI_DAPL_PROVIDER=ofa-mlx5_2 \
NCCL_IB_HCA==mlx5_2:1 OMPI_MCA_btl_openib_if_include=mlx5_2:1 UCX_NET_DEVICES=mlx5_2:1"
	assert_eq "$(<after-eval)" "mlx5_1:1 unset /run/fabric-check/job.$job/dat.conf"
	assert_contains "$(<over-ssh)" UCX_NET_DEVICES=mlx5_1:1
	assert_eq "$(files_of_job "$job")" '' 'what is left under /run'

	run_batch './rank n3; ./copying-launcher' -w 'n[3-4]' --export=NONE
	assert_eq "$(sort <<<"$output")" "$(ranks n3 n3 n4)"
}

test_settings_can_be_switched_off_for_a_job_or_a_step() {
	local seen

	seen=$(show UCX_TLS UCX_NET_DEVICES UCX_CONFIG_DIR FABRIC_CHECK_VERDICT)
	set_policy_for_all_consumers
	start_cluster
	run_batch "$seen; srun -N1 -w n2 sh -c '$seen'; srun -N1 -w n2 --fabric-env=on sh -c '$seen'" -N2 --fabric-env=off
	assert_eq "$(xargs <<<"$output")" \
		'n1: unset unset unset pass n2: unset unset unset pass n2: rc,self mlx5_2:1 unset pass'
	run_batch "srun -N1 -w n2 --fabric-env=off sh -c '$seen'; srun -N1 -w n2 sh -c '$seen'" -N2
	assert_eq "$(xargs <<<"$output")" 'n2: unset unset unset pass n2: rc,self mlx5_2:1 unset pass'
	output=$(as_user UCX_TLS=ud srun --fabric-env=OFF sh -c "$seen")
	assert_eq "$output" 'n1: ud unset unset pass'

	capture as_user sbatch --fabric-env=no --wrap=true
	assert_contains "$output" "--fabric-env takes on|off, not 'no'"
	assert_fails test "$status" = 0
}
