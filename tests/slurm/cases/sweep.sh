# shellcheck shell=bash
# fabric-check sweep: the full check over the idle nodes, as a job.

. tests/slurm/rendezvous.sh

# Tasks get the adapters that plug_in_adapters gives to prologs. While $CLUSTER/slow exists, they don't start.
start_cluster_with_adapters() {
	local node

	plug_in_adapters
	write_script /srv/task-prolog <<-EOF
		while [[ -e $CLUSTER/slow ]]; do sleep 0.1; done
		echo "print Welcome to \$SLURMD_NODENAME"
		echo export LD_PRELOAD=$TOOLS/adapter.so
		echo "export DROPS_FROM_BYTES=\$(cat $CLUSTER/\$SLURMD_NODENAME/drops 2>/dev/null)"
	EOF
	set_slurm TaskProlog=/srv/task-prolog
	start_cluster
	for node in "${NODES[@]}"; do
		among_daemons nsenter --target "$(<"$CLUSTER/$node.id")" --mount --root mount --bind /srv/sysroot/sys /sys
	done
}

# sweep [as_user] OPTION...: sets $output, $errors and $status.
sweep() {
	local runner=(timeout 60)

	[[ ${1:-} != as_user ]] || { runner=(as_user) && shift; }
	status=0
	output=$("${runner[@]}" "$PROGRAM.real" sweep "$@" 2>"$TEST_TMP/errors") || status=$?
	errors=$(<"$TEST_TMP/errors")
	printf '%s\n' "+ sweep $*" "$output" "$errors"
}

# assert_json FILTER WANTED
assert_json() {
	assert_eq "$(jq -r "$1" <<<"$output")" "$2" "$1"
}

# assert_swept STATUS NODES LEFT_OUT
assert_swept() {
	assert_eq "$status" "$1" 'the status'
	assert_json '.swept.nodes // ""' "$2"
	assert_json '[.left_out[] | "\(.nodes) \(.why)"] | join("; ")' "$3"
}

jobs_in_state() {
	(($(squeue -h -t "$1" | wc -l) == $2))
}

node_is() {
	[[ $(sinfo -h -N -n "$1" -o %T | sort -u) == "$2" ]]
}

test_a_sweep_finds_a_bad_node_and_drains_it_only_when_told() {
	set_full_policy 'boot_grace: 0s, full_from_nodes: 2' 'drain: {budget: 1, resume: {passes: 1, hold: 0s}}' \
		"groups: [{name: all, ports: [{match: {driver: mlx5_core}}], site_checks: [{name: gpu, program: /usr/bin/touch $TEST_TMP/site-check-ran, hooks: [prolog, health]}]}]"
	start_cluster_with_adapters

	# What srun would take from a job around us, or from the user's habits, changes nothing.
	SLURM_JOB_ID=7 SLURM_NTASKS=1 SLURM_LABELIO=1 SLURM_STDOUTMODE=/dev/null sweep
	assert_eq "$status $errors" '0 ' 'the status, and the errors without a terminal'
	assert_matches "$output" $'^pass; swept 4 of 4 nodes\n\nJob 101, in partition all, on n\\[1-4\\]: pass; full check: 4 pairs'
	assert_matches "$output" $'\nn1 +\\. +[0-9.e+]+ +\\. +[0-9.e+]+\n'
	assert_lacks "$output" Welcome
	assert_eq "$(job_field 101 State) $(job_field 101 TimeLimit)" 'COMPLETED 52:00'
	assert_matches "$(records_of n2 pairs)" '"job":101.*"proved":true'
	assert_eq "$(records_of n2 prolog)$(records_of n2 epilog)" '' 'what the prolog and the epilog recorded'

	drop_what_is_sent n3 2048
	sweep --json --verbose
	assert_swept 2 'n[1-4]' ''
	assert_json '"\(.format) \(.verdict) \(.findings[0].code) \(.findings[0].node) \(.drained)"' '1 fail peer-transfer n3 []'
	assert_contains "$errors" 'fabric-check: round 1: transfers, 2 pairs'
	assert_eq "$(drained_nodes)" ''
	assert_lacks "$(sdiag)" REQUEST_UPDATE_NODE

	sweep as_user --drain
	assert_eq "$status $errors" '3 fabric-check: --drain is for root; without it, any user may sweep'
	capture as_user SLURM_STEP_NODELIST='n[1-2]' "$PROGRAM" sweep-task --drain
	assert_eq "$status $output" '3 fabric-check: only root may drain'

	touch /etc/fabric-check.off
	sweep --drain --json
	assert_json '.not_drained[] | "\(.node) \(.reason)"' 'n3 not drained, as /etc/fabric-check.off exists there'
	rm /etc/fabric-check.off

	sweep --drain --output "$TEST_TMP/last.json"
	assert_eq "$status $(drained_nodes)" '2 n3'
	assert_matches "$(node_reason n3)" '^fabric: peer-transfer mlx5_3:1 fails with two healthy partners.* \(job 104\)$'
	assert_matches "$output" $'^fail; swept 4 of 4 nodes; 1 drained\n.*\nfail peer-transfer on n3: .*\nDrained:\n  n3: fabric: peer'
	assert_lacks "$output" 'worst rail'
	assert_eq "$(jq -r '.drained[].node' "$TEST_TMP/last.json")" n3
	assert_contains "$(records_of n3 pairs)" '"drained":true'
	assert_fails test -e "$TEST_TMP/site-check-ran"
	health_on n3
	test -e "$TEST_TMP/site-check-ran"
	assert_lacks "$output" 'left alone'

	# The budget is spent.
	scontrol update NodeName=n3 State=DRAIN Reason='fabric: port-down mlx5_3:1 is Down (job 1)'
	set_port down n4
	sweep --drain --json
	assert_swept 2 'n[1-2,4]' 'n3 out-of-service'
	assert_json '.not_drained[] | "\(.node) \(.reason)"' 'n4 not drained, as the drain budget is spent'

	set_full_policy 'boot_grace: 0s' 'drain: {budget: 4, by: watch}'
	sweep --drain --json
	assert_json '.not_drained[] | "\(.node) \(.reason)"' 'n4 left to fabric-check watch, which may drain it'
	assert_matches "$(scontrol show node n4)" 'Comment=fabric: port-down .* asked='

	set_full_policy 'boot_grace: 0s' 'mode: observe'
	sweep --drain
	assert_contains "$output" $'still in service:\n  n4: not drained, as only mode: enforce drains'
	assert_eq "$(drained_nodes)" n3
}

test_a_users_sweep_gets_no_way_round_the_prolog() {
	needs_srun_to_be_cancelled
	needs_munged
	set_full_policy 'boot_grace: 0s, allow: [off, quick]'
	# Slurm names only this node of a job that is completing.
	write_script /srv/epilog <<-'EOF'
		[[ $SLURMD_NODENAME != n4 ]] || sleep 1
	EOF
	set_slurm Epilog=/srv/epilog
	start_cluster_with_adapters
	set_port down n2
	sweep as_user --json
	assert_swept 2 'n[1-4]' ''
	assert_json '"\(.findings[0].code) \(.findings[0].node) \(.jobs[0].prolog)"' 'port-down n2 false'
	assert_eq "$errors$(drained_nodes)$(records_of n1 pairs)" '' 'the errors, drains and records'

	# Root's other jobs are still held to the policy.
	set_full_policy 'boot_grace: 0s'
	capture srun -w n1 --fabric-check=off sh -c "$LEVEL"
	assert_eq "$(shown)" 'n1: quick pass'
	wait_until no_job_is_completing

	# The prolog cancels the first job for n2, and the second goes on without it.
	sweep as_user --json
	assert_contains "$errors" 'the prolog checks your sweep as any job, and may drain a node'
	assert_swept 2 'n[1,3-4]' 'n2 out-of-service'
	assert_json '[.drained[].node, .jobs[].result.verdict, .jobs[].prolog] | map(tostring) | join(" ")' 'n2 null pass true true'
	assert_json '[.jobs[].nodes] | join(" ")' 'n[1-4] n[1,3-4]'
	assert_contains "$(records_of n1 prolog | tail -n 1)" '"verdict":"pass"'
}

test_a_sweep_takes_only_idle_nodes_and_says_why() {
	grow_cluster 9
	# The verbs double's names end at mlx5_7.
	for node in n8 n9; do
		rm -r "$CLUSTER/$node/sysroot"
		fake_device "$CLUSTER/$node/sysroot" mlx5_1
	done
	needs_munged
	set_slurm SuspendProgram=/bin/true ResumeProgram=/bin/true SuspendTime=3600 \
		PreemptType=preempt/partition_prio PreemptMode=CANCEL
	sed -i 's/^PartitionName=all .*/& Hidden=YES PriorityTier=1/' /etc/slurm/slurm.conf
	cat >>/etc/slurm/slurm.conf <<-EOF
		PartitionName=left Nodes=n[1-4] MaxNodes=2 MaxTime=3 PriorityTier=2
		PartitionName=right Nodes=n[5-9] PriorityTier=2
		PartitionName=staff Nodes=ALL AllowGroups=root PriorityTier=1
	EOF
	set_full_policy 'allow: [off]'
	start_cluster_with_adapters
	job=$(submit 'sleep 600' -w n5)
	scontrol create reservation ReservationName=r StartTime=now Duration=10 Users=root Nodes=n6 Flags=IGNORE_JOBS
	scontrol update NodeName=n7 State=POWER_DOWN
	wait_until jobs_in_state RUNNING 1
	wait_until node_is n6 reserved

	sweep as_user --json
	assert_eq "$status" 0 'the status'
	assert_json '[.jobs[] | "\(.partition) \(.nodes)"] | join("; ")' 'staff null; left n[1-2]; left n[3-4]; right n[8-9]'
	assert_matches "$(jq -c '.left_out | map("\(.nodes) \(.why)")' <<<"$output")" '^\["n7 power[a-z-]+","n5 busy","n6 reserved"\]$'
	# Slurm 22.05 refuses that job, and 24.11 would leave it pending for ever.
	assert_matches "$(jq -r '.jobs[0].messages[]' <<<"$output")" 'not permitted|partition configuration'
	assert_eq "$(job_field "$(jq '.jobs[1].id' <<<"$output")" TimeLimit)" 3:00

	wait_until node_is n8 idle
	sweep --partition right --nodes 'n[4-5,8]'
	assert_eq "$status" 3 'the status'
	assert_eq "$output" 'unknown; swept 0 of 3 nodes; no two nodes of one partition are free for it

Left out:
  n5: running a job
  n4: in no partition that takes the job
  n8: without enough idle partners in the same partition'
	sweep --partition rihgt
	assert_eq "$status $errors" "3 fabric-check: Slurm has no partition 'rihgt'; try right"
	sweep --nodes 'n[9-10]'
	assert_eq "$status $errors" "3 fabric-check: Slurm has no node 'n10'"

	# A job that could be preempted takes a node between the sweep's look and its start.
	write_script "$TEST_TMP/srun" <<-EOF
		sbatch -w \$TAKEN -o /dev/null --wrap 'sleep 600' >&2
		until [[ \$(squeue -h -w \$TAKEN -o %T) == RUNNING ]]; do sleep 0.1; done
		exec srun "\$@"
	EOF
	scontrol update PartitionName=left MaxNodes=4
	TAKEN=n2 PATH=$TEST_TMP:$PATH sweep --partition left --json
	assert_swept 0 'n[1,3-4]' 'n2 busy'
	TAKEN=n8 PATH=$TEST_TMP:$PATH sweep --nodes 'n[8-9]' --partition right --json
	assert_swept 3 '' 'n8 busy; n9 alone'
	assert_eq "$(squeue -h -o %N | sort | xargs)" 'n2 n5 n8' 'the nodes of the jobs that still run'
	assert_lacks "$(scontrol show node n7)" POWERING_UP
}

test_root_sweeps_without_munge() {
	needs_slurm_plugin auth_slurm
	use_auth_slurm
	set_full_policy 'allow: [off]'
	start_cluster_with_adapters
	sweep --json
	assert_swept 0 'n[1-4]' ''
	sweep as_user
	assert_eq "$status" 3 'the status'
	assert_matches "$output" 'no result.*munge'
}

# start_sweep OPTION...: in the background, where a shell would have it ignore SIGINT. Sets $pid.
start_sweep() {
	env --default-signal=INT "$PROGRAM" sweep --json "$@" >"$TEST_TMP/result" &
	pid=$!
}

# end_sweep SIGNAL
end_sweep() {
	kill "-$1" "$pid"
	status=0
	wait "$pid" || status=$?
	output=$(<"$TEST_TMP/result")
}

test_a_sweep_waits_briefly_and_leaves_no_job_behind() {
	local signal pid

	set_full_policy ''
	start_cluster_with_adapters
	PATH=/nowhere capture "$PROGRAM.real" sweep
	assert_contains "$output" "is Slurm's client in PATH?"

	touch "$CLUSTER/slow"
	for signal in INT KILL; do
		start_sweep --nodes 'n[1-2]'
		wait_until jobs_in_state RUNNING 1
		if [[ $signal == INT ]]; then
			# A second sweep leaves the first one's nodes alone.
			sweep --nodes 'n[1-3]' --json
			assert_swept 3 '' 'n[1-2] busy; n3 alone'
			end_sweep INT
			assert_swept 3 '' 'n[1-2] no-result'
			assert_json .error interrupted
			jobs_in_state RUNNING 0
		else
			end_sweep KILL
		fi
		wait_until queue_is_empty
	done
	rm "$CLUSTER/slow"

	# The nodes are idle, but a reservation begins within the job's time limit.
	scontrol create reservation ReservationName=r StartTime=now+5minutes Duration=10 Users="$CLUSTER_USER" Nodes=ALL
	sweep --wait 2 --json
	assert_swept 3 '' 'n[1-4] not-started'
	queue_is_empty
	wait_until all_nodes_idle
	start_sweep
	wait_until jobs_in_state PENDING 1
	end_sweep TERM
	assert_json '"\(.verdict) \(.error)"' 'unknown interrupted'
	queue_is_empty
}
