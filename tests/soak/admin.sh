# shellcheck shell=bash disable=SC2034,SC2153,SC2154
# What an admin would do meanwhile: resume mended nodes, and free the jobs that an outage left hanging.

is_drained() {
	[[ $(ask_slurm "sinfo -h -n $node -t drain,down -o %N") ]]
}

# The health check resumes a node twice a day, and after that an admin runs our command. Only Slurm's own drains
# may need scontrol.
bring_back() {
	local since=$SECONDS reason

	while is_drained; do
		reason=$(ask_slurm "sinfo -h -n $node -o %E")
		if ((SECONDS < since + 2 * HEALTH_SECONDS)); then
			sleep 1
		elif [[ $reason != fabric:* ]]; then
			resume_by_hand || true
		elif ((SECONDS < since + 3 * QUIET_SECONDS)); then
			node_does "$node" ours resume || sleep 1
		else
			note "stuck $node $reason"
			wait_until resume_by_hand
		fi
	done
}

# running_longer_than SECONDS IS_SRUN: the ids of such $running jobs whose first node is $node.
running_longer_than() {
	awk -v before=$((EPOCHSECONDS - $1)) -v srun="$2" -v node="$node" '{sub(/\[/, "", $4)}
		$1 < before && ($2 ~ /srun/) == srun && index($4, node) == 1 {printf "%s ", $3}' <<<"$running"
}

# An outage can leave a job "running" with no script or no srun. Slurm requeues the first kind when the node next
# registers, which a slurmd does every half hour, and when it starts. The second kind is cancelled, and counts as lost.
free_stale_jobs() { # NODE...
	local node sruns scripts job running
	running=$(ask_slurm "SLURM_TIME_FORMAT=%s squeue -h -t RUNNING -o '%S %j %A %N'")

	for node; do
		sruns=$(running_longer_than $((3 * QUIET_SECONDS)) 1)
		[[ -z $sruns ]] || wait_until run_as_user "scancel --quiet $sruns"
		scripts=$(running_longer_than "$QUIET_SECONDS" 0)
		[[ $scripts ]] || continue
		for job in $scripts; do
			note "stale $node $job"
		done
		mark slurmd coming
		break_slurmd
		mend_slurmd
		mark slurmd off
	done
}

# await_empty_queue SECONDS: fails if it has stood still for that long.
await_empty_queue() {
	local queue last=- give_up

	while queue=$(ask_slurm "squeue -h -r -o '%i %T'") && [[ $queue ]]; do
		[[ $queue == "$last" ]] || give_up=$((SECONDS + $1))
		((SECONDS < give_up)) || return 1
		last=$queue
		sleep 1
	done
}

# Slurm repeats a lost order to end a job only after a minute, and meanwhile starts none on that node.
let_jobs_finish() {
	local node

	for _ in {1..10}; do
		await_empty_queue $((QUIET_SECONDS / 2)) && return
		free_stale_jobs "${NODES[@]}"
		for node in "${NODES[@]}"; do
			bring_back
		done
	done
}
