# shellcheck shell=bash
# Jobs that must not be requeued or delayed.

. tests/slurm/jobs.sh

# assert_runs_at_once WHY [SBATCH_OPTION]...: on n1, whose port is down.
assert_runs_at_once() {
	run_batch true "${@:2}"
	assert_eq "$(job_field "$job" RestartCnt) $(job_field "$job" BatchHost)" '0 n1' 'its restarts and its node'
	assert_one_line 'n1: port-down' "$1"
}

test_jobs_that_a_delay_would_harm_run_with_the_warning() {
	echo 'PartitionName=debug Nodes=ALL' >>/etc/slurm/slurm.conf
	set_policy 'drain: {budget: 0}' 'jobs: {spare: {partitions: [debug]}}'
	set_port down n1
	start_cluster
	assert_runs_at_once 'it asked for this node' -w n1
	assert_runs_at_once 'allows no delay' --deadline=now+1hour --time=5
	assert_runs_at_once 'may not be requeued' --no-requeue
	assert_runs_at_once 'spares its partition' --partition=debug
	scontrol create reservation ReservationName=short StartTime=now Duration=10 Users="$CLUSTER_USER" Nodes='n[1-2]'
	assert_runs_at_once 'allows no delay' --reservation=short --time=1
	scontrol delete ReservationName=short
	scontrol create reservation ReservationName=tight StartTime=now Duration=600 Users="$CLUSTER_USER" Nodes='n[1-2]'
	assert_runs_at_once 'allows no delay' --reservation=tight --time=1 -N2
}

test_a_forced_requeue_gives_the_job_its_own_flag_back() {
	needs_slurm 23.02
	set_slurm JobRequeue=0 PrologFlags=Alloc,DeferBatch,ForceRequeueOnFail
	set_port down n1 n2
	start_cluster
	run_batch "$RECORD_START" -N2
	assert_eq "$(starts)" 'n[3-4]'
	assert_contains "$(scontrol -o show job "$job")" ' Requeue=0 Restarts=1 '
	assert_one_line 'this job was requeued before it began, for n'
}

assert_a_begun_script_is_not_requeued_under() {
	set_slurm "PrologFlags=$1"
	set_port down n2
	before_each_check <<<"until [[ \$SLURMD_NODENAME != n2 || -e /home/$CLUSTER_USER/starts ]]; do sleep 0.2; done"
	start_cluster
	run_batch "$RECORD_START; srun true" -N2
	assert_eq "$(starts)" 'n[1-2]'
	assert_eq "$(drained_nodes)" n2
	assert_one_line 'n2: port-down' 'its script may have begun'
}

test_a_script_that_may_have_begun_is_not_requeued() {
	assert_a_begun_script_is_not_requeued_under Alloc
}

test_no_hold_lets_a_script_begin_despite_defer_batch() {
	assert_a_begun_script_is_not_requeued_under Alloc,DeferBatch,NoHold
}

test_requeues_end_where_a_filter_refuses_our_note() {
	needs_slurm_plugin job_submit_lua
	cat >/etc/slurm/job_submit.lua <<-'EOF'
		function slurm_job_submit() return slurm.SUCCESS end
		function slurm_job_modify() return slurm.ESLURM_INVALID_ACCOUNT end
	EOF
	set_slurm JobSubmitPlugins=lua
	set_policy 'drain: {budget: 0, max_requeues: 1}'
	set_port down "${NODES[@]}"
	start_cluster
	run_batch true
	assert_eq "$(job_field "$job" RestartCnt)" 1 'the restart count'
	assert_contains "$(logged_by n1)" "Slurm: write our note on job $job: Invalid account"
}

test_a_requeue_that_slurm_ignores_is_not_reported() {
	before_each_check <<<'export LD_PRELOAD=/opt/build/slurm-tests/odd_controller.so'
	set_port down n1
	start_cluster
	assert_runs_at_once 'Slurm did not carry out its requeue'
	assert_lacks "$(job_field "$job" admin_comment)" requeued
	assert_lacks "$(records_of n1 prolog)" job_stopped
}

test_the_warning_reaches_a_script_that_is_not_on_the_first_node() {
	sed -i '/^NodeName=n2 /s/$/ Features=big/' /etc/slurm/slurm.conf
	set_policy 'severity: {firmware: warn}'
	set_old_firmware n1 n2
	start_cluster
	# shellcheck disable=SC2016
	run_batch 'echo "$SLURMD_NODENAME:"' -w 'n[1-2]' --constraint='[big*1]' --batch=big
	assert_eq "$(shown)" n2:
	assert_one_line firmware
}

# Without us UCX would reach such a node over TCP.
test_sound_nodes_keep_tcp_for_a_node_without_a_link() {
	local script

	script="srun sh -c '$(show UCX_NET_DEVICES)'"
	mkdir -p "$CLUSTER/n1/sysroot/proc/net"
	fake_write "$CLUSTER/n1/sysroot/sys/class/net/eth0/operstate" up
	printf '%s\n' 'Iface Destination Gateway Flags RefCnt Use Metric Mask' \
		$'eth0\t00000000\t0100000A\t0003\t0\t0\t0\t00000000\t0\t0\t0' >"$CLUSTER/n1/sysroot/proc/net/route"
	set_mpi_policy 'drain: {budget: 0, max_requeues: 1}' 'jobs: {max_wait: 0s}'
	set_port down n2
	start_cluster
	run_batch "$script" -N2 --exclude='n[3-4]'
	assert_eq "$(shown)" 'n1: mlx5_1:1,eth0; n2: unset'
	run_batch "$script" -w 'n[1-2]' --fabric-check=full
	assert_eq "$(shown)" 'n1: mlx5_1:1,eth0; n2: unset'
	set_mpi_policy 'drain: {budget: 0}' 'checks: {deadline: {quick: 30s, meet: 60s}}'
	run_step -w 'n[1-2]' sh -c "$(show UCX_NET_DEVICES)"
	assert_eq "$(shown)" 'n1: mlx5_1:1,eth0; n2: unset' 'at its first start, the settings'
	assert_one_line n2 port-down
	assert_lacks "$output" fabric-env=off
	run_batch "$script" -w n1,n3
	assert_eq "$(shown)" 'n1: mlx5_1:1; n3: mlx5_3:1'
}
