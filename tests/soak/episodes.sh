# shellcheck shell=bash disable=SC2034,SC2153,SC2154
# Which faults strike together, and when.

# Faults that strike together. Those after "then" follow the prolog. A fault that makes the verdict unknown is
# never joined with a down port, since the job is then meant to run.
EPISODES=(
	port-down probe-hang probe-crash policy-torn policy-stalled run-full records-full cancel requeue foreign
	slurmctld slurmd munged head-munged cable-loss 'cable-loss watch' 'port-down watch'
	'port-down cancel' 'probe-hang cancel' 'port-down run-full records-full' 'port-down policy-torn'
	'foreign port-down' 'port-down then foreign'
	'port-down slurmctld' 'port-down slurmd' 'port-down munged' 'cancel slurmd'
	'budget-spent port-down' 'budget-spent port-down run-full'
)
JOBS_FOR_A_ROUND=6000

# mark FAULT coming|on|lifting|off
mark() {
	local where=$node

	! shares_with_all "$1" || where=all
	note "fault $where $1 $2"
}

call_if_defined() {
	! declare -F "${1//-/_}" >/dev/null || "${1//-/_}"
}

inject() {
	local fault

	for fault; do
		mark "$fault" coming
		call_if_defined "break_$fault"
		mark "$fault" on
	done
	sleep "$CLOCK_ERROR_SECONDS"
	for fault; do
		call_if_defined "strike_$fault"
	done
	release_prolog
}

lift_one() { # FAULT
	mark "$1" lifting
	sleep "$CLOCK_ERROR_SECONDS"
	call_if_defined "mend_$1"
	mark "$1" off
}

# lift REGEX: the episode's faults that match it.
lift() {
	local fault

	for fault in "${faults[@]}"; do
		[[ ! $fault =~ ^($1)$ ]] || lift_one "$fault"
	done
}

# Two episodes must not both stop a daemon, fill a disk or spend the budget that the nodes share.
take_turn_if_shared() {
	local fault

	for fault in "${faults[@]}"; do
		if shares_with_all "$fault" || [[ $fault == budget-spent ]]; then
			flock "$turn"
		fi
	done
}

# The node says that it fails, and stays in service while another has our drain.
note_refusal() {
	local nodes
	nodes=$(ask_slurm "sinfo -h -N -O 'NodeList:|,StateLong:|,Reason:|,Comment:'")

	if grep -qE "^$node\|(idle|alloc|mix|comp)[^|]*\|[^|]*\|fabric: " <<<"$nodes" &&
		grep -qE '^n.\|drain[^|]*\|fabric: ' <<<"$nodes"; then
		note "refused $node"
	fi
}

# run_episode 'FAULT... [then FAULT...]' WITH_TRAP
run_episode() {
	local faults first later job=

	read -ra faults <<<"${1/then /}"
	read -ra first <<<"${1% then *}"
	later=("${faults[@]:${#first[@]}}")
	take_turn_if_shared
	[[ $1 != budget-spent* ]] || prepare_budget_spent
	[[ $1 == cable-loss* || ($2 == false && ! $1 =~ cancel|requeue) ]] || catch_prolog
	inject "${first[@]}"
	if [[ $1 =~ slurmctld|slurmd|munged ]]; then
		# A long one matters most where we need the controller.
		pause 0 "$([[ $1 == port-down* ]] && echo 25000 || echo 6000)"
		lift 'slurmctld|slurmd|(head-)?munged'
	fi
	[[ -z $job ]] || wait_until caught_prolog_has_ended
	inject "${later[@]}"
	# Some of these outlast the wait that the policy allows a job.
	if [[ $1 == budget-spent* ]]; then
		pause 5000 $((1500 * MAX_WAIT_SECONDS))
		note_refusal
	fi
	# Some of these outlast a node's patience with watch. It returns to a fault that is still there.
	if [[ $1 == *watch ]]; then
		pause 0 40000
		lift watch
		pause 0 4000
	fi
	pause 0 2000
	lift '(port|cable|probe|policy)-.*|.*-full|cancel|requeue'
	lift budget-spent
	flock -u "$turn"
	# The health check gets its chance to lift a foreign drain.
	if [[ $1 == *foreign* ]]; then
		sleep $((2 * HEALTH_SECONDS))
		note "still $node $(ask_slurm "sinfo -h -n $node -t drain -o %E")"
		lift foreign
	fi
	bring_back
}

# Meanwhile it looks after the lane's nodes.
await_submissions() { # COUNT
	local node next_look=0

	while ((SECONDS >= next_look)) || (($(tail -n 1 "$FOLDER/submitted") < $1)); do
		if ((SECONDS < next_look)); then
			sleep 1
			continue
		fi
		free_stale_jobs "${nodes[@]}"
		for node in $(ask_slurm "sinfo -h -N -t drain,down -n $(IFS=, && echo "${nodes[*]}") -o %N"); do
			bring_back
		done
		next_look=$((SECONDS + QUIET_SECONDS))
	done
}

shuffle_deck() {
	local i j episode

	deck=()
	for episode in "${EPISODES[@]}"; do
		[[ $episode =~ $FAULTS ]] || continue
		i=${#deck[@]} j=$((RANDOM % (i + 1)))
		deck[i]=${deck[j]:-}
		deck[j]=$episode
	done
}

# cause_faults LANE NODE...: each of two lanes plays every other card. In even rounds each episode first catches
# a prolog, so that it is sure to hit; in odd ones it falls where it may. Episodes are spread over the jobs and not
# over time, so that a slower run has no more of them.
cause_faults() {
	local nodes=("${@:2}") rounds=$((1 + JOB_COUNT / JOBS_FOR_A_ROUND)) round i deck node turn baits=0 cancels=0

	exec {turn}<"$FOLDER/settings"
	for ((round = 0; round < rounds; round++)); do
		RANDOM=$((SEED + round))
		shuffle_deck
		for ((i = $1; i < ${#deck[@]}; i += 2)); do
			await_submissions $((JOB_COUNT * (round * ${#deck[@]} + i) / (rounds * ${#deck[@]})))
			RANDOM=$((SEED + 1000 * round + 10 * i))
			node=${nodes[RANDOM % ${#nodes[@]}]}
			run_episode "${deck[i]}" "$( ((round % 2)) && echo false || echo true)"
		done
	done
	await_submissions "$JOB_COUNT"
}
