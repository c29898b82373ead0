# shellcheck shell=bash disable=SC2034,SC2153,SC2154
# Submits the jobs and causes the faults, on either kind of cluster. It only logs: tally.awk judges.
#
# The cluster's script sets FOLDER and GUEST_FOLDER (one folder, as seen here and on the nodes), NODES, NODE_GROUPS,
# STORAGE_NODES, JOB_COUNT, BACKLOG, DRAIN_BY, HEALTH_SECONDS, QUIET_SECONDS and CLOCK_ERROR_SECONDS. It defines run_on,
# run_as_user, shares_with_all, and break_ and mend_ for port_down, cable_loss, probe_hang, probe_crash and daemon. It
# notes the "rules" that tally.awk reads.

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
# Arrays bring most of the jobs, at little cost.
KINDS=(array array array array array wide-array wide-array batch batch srun srun srun no-requeue
	wide wide-steps wide-srun wide-srun full full-srun)
FOREIGN_REASONS=('admin: new memory' 'fabric: cable swap' 'fabric: port-down says the vendor (ticket 7)')
USES=(local fabric)
MAX_WAIT_SECONDS=20
JOBS_FOR_A_ROUND=6000
WAIT_SECONDS=600

note() {
	echo "$EPOCHREALTIME $*" >>"$FOLDER/driver.events"
}

pause() { # LEAST_MS MOST_MS
	sleep "$(($1 + RANDOM % ($2 - $1 + 1)))e-3"
}

node_does() { # NODE COMMAND...
	run_on "$1" "$GUEST_FOLDER/node ${*:2}"
}

# Another episode may have the controller stopped.
ask_slurm() {
	wait_until run_on head "$1"
}

# The next node of its lane.
partner_of() {
	echo "n$(((${1#n} + 1) % ${#NODES[@]} + 1))"
}

group_of() { # NODE
	printf '%s\n' "${NODE_GROUPS[@]}" | grep -w "$1"
}

# only_on NODE,...: the option that excludes all others. A job that names a node is never kept from it.
only_on() {
	local other others=

	for other in "${NODES[@]}"; do
		[[ ,$1, == *,$other,* ]] || others+=,$other
	done
	echo "${others:+-x ${others#,}}"
}

submit_as() { # KIND NUMBER OPTIONS
	wait_until run_as_user "$GUEST_FOLDER/submit $use $*"
}

# Adds to $submitted. Most jobs on several nodes stay within a group, as the link test does.
submit_next() { # NUMBER
	local kind=${KINDS[RANDOM % ${#KINDS[@]}]} use=${USES[RANDOM % 2]} options=-N1
	local group=${NODE_GROUPS[RANDOM % ${#NODE_GROUPS[@]}]}

	if [[ $kind == wide* || $kind == full* ]]; then
		options=-N$((2 + RANDOM % 2))
		((RANDOM % 4 == 0)) || options+=" $(only_on "$group")"
	fi
	submitted=$((submitted + $(submit_as "$kind" "$1" "$options")))
}

# A job that is meant for $node.
submit_bait() {
	local kind=${KINDS[RANDOM % ${#KINDS[@]}]} use=${USES[RANDOM % 2]} width=1 options

	[[ $kind != wide* && $kind != full* ]] || width=$((2 + RANDOM % 2))
	if ((RANDOM % 4 == 0)); then
		options="-N$width -w $node"
	elif ((width > 1)); then
		options="-N3 $(only_on "$(three_with_node)")"
	else
		options="-N1 $(only_on "$node")"
	fi
	kind=${kind%-array}
	submit_as "${kind/array/batch}" "$node-$((++baits))" "$options" >/dev/null
}

# Its group, but for the other node that its lane may break.
three_with_node() {
	group_of "$node" | tr , '\n' | grep -vx "n$(((${node#n} - 1 ^ 2) + 1))" | paste -sd,
}

# Of those that wait only for their turn.
backlog_is_below() { # COUNT
	local reasons

	reasons=$(run_on head 'squeue -h -r -t PENDING -o %r') && (($(grep -cE 'None|Priority|Resources' <<<"$reasons") < $1))
}

# One in a hundred more, for those that never start.
submit_jobs() {
	local number=0 submitted=0 wanted=$((JOB_COUNT + JOB_COUNT / 100)) enough

	RANDOM=$SEED
	while ((submitted < wanted)); do
		WAIT_INTERVAL=1 wait_until backlog_is_below "$BACKLOG"
		for ((enough = submitted + BACKLOG; submitted < enough && submitted < wanted; )); do
			submit_next $((++number))
		done
		echo "$submitted" >>"$FOLDER/submitted"
	done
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

# Sets $job to one whose prolog now waits on $node.
catch_prolog() {
	local before
	before=$(grep -c ' caught ' "$FOLDER/$node.events") || true

	touch "$FOLDER/$node.trap"
	submit_bait
	wait_until catches_soon "$before"
	job=$(awk '$2 == "caught" {job = $5} END {print job}' "$FOLDER/$node.events")
}

catches_soon() { # EARLIER_CATCHES
	for _ in {1..25}; do
		[[ ! -e $FOLDER/$node.caught ]] || (($(grep -c ' caught ' "$FOLDER/$node.events") <= $1)) || return 0
		sleep 0.2
	done
	# A slurmd that is stopped waits for a prolog that is caught.
	rm "$FOLDER/$node.trap" 2>/dev/null || return 1
	free_stale_jobs "${nodes[@]}"
	bring_back
	touch "$FOLDER/$node.trap"
	# The last job for it may have slipped through meanwhile.
	! backlog_is_below 1 || submit_bait
	return 1
}

release_prolog() {
	rm -f "$FOLDER/$node.caught"
}

caught_prolog_has_ended() {
	awk -v job="$job" '$2 == "caught" {ended = 0} $2 == "end" && $4 == "prolog" && $5 == job {ended = 1}
		END {exit !ended}' "$FOLDER/$node.events"
}

break_run_full() { node_does "$node" fill /run/fabric-check; }
mend_run_full() { run_on "$node" rm /run/fabric-check/ballast; }
break_records_full() { node_does "$node" fill /var/lib/fabric-check; }
mend_records_full() { run_on "$node" rm /var/lib/fabric-check/ballast; }

# The partner's port goes down first, and its drain takes the budget.
prepare_budget_spent() {
	local partner
	partner=$(partner_of "$node")

	node=$partner mark port-down coming
	node=$partner break_port_down
	node=$partner mark port-down on
	sleep $((2 * HEALTH_SECONDS))
}

mend_budget_spent() {
	local partner
	partner=$(partner_of "$node")

	node=$partner lift_one port-down
	node=$partner bring_back
}

# It takes two healthy partners to blame a cable. The job may find one of them drained, or the node blamed already.
strike_cable_loss() {
	local use=${USES[RANDOM % 2]} give_up=$((SECONDS + QUIET_SECONDS)) starts
	starts=$(wide_starts)

	submit_as wide "$node-$((++baits))" "-N3 $(only_on "$(three_with_node)")" >/dev/null
	until ((SECONDS > give_up || $(wide_starts) > starts + 1)) || is_drained; do
		sleep 1
	done
}

wide_starts() {
	cat "$FOLDER"/n?.events | awk -v node="$node" '$2 == "begin" && $4 == "prolog" {nodes[$5]++; here[$5] += $3 == node}
		END {for (job in nodes) count += here[job] && nodes[job] > 2; print count + 0}'
}

break_watch() { [[ $PLUGIN == off ]] || node_does head stop_watch; }
mend_watch() { [[ $PLUGIN == off ]] || node_does head start_watch; }

break_slurmctld() { break_daemon slurmctld head; }
mend_slurmctld() { mend_daemon slurmctld head; }
break_slurmd() { break_daemon slurmd "$node"; }
mend_slurmd() { mend_daemon slurmd "$node"; }
break_munged() { break_daemon munged "$node"; }
mend_munged() { mend_daemon munged "$node"; }
break_head_munged() { break_daemon munged head; }
mend_head_munged() { mend_daemon munged head; }

# Half the cuts are just before the exception, where what has been written is valid and condemns the node.
cut_of() { # FILE
	local text
	text=$(<"$FOLDER/$1")

	((RANDOM % 2)) && cut=$((RANDOM % ${#text})) && return
	text=${text%%exceptions:*}
	cut=${#text}
}

# These begin once the other faults are in place, since they release the prolog.
strike_policy_torn() {
	cut_of policy.yaml
	node_does "$node" tear policy.yaml "$cut" "0.$((2 + RANDOM % 5))"
}
mend_policy_torn() { node_does "$node" restore_policy; }

strike_policy_stalled() {
	cut_of version-last.yaml
	node_does "$node" tear version-last.yaml "$cut" 5
}
mend_policy_stalled() { node_does "$node" restore_policy; }

# The plain id of an array's last task would name the whole array.
caught_job() {
	ask_slurm "squeue -h -r -t all -o '%A %i'" | awk -v job="$job" '$1 == job {print $2}'
}

# Slurm refuses it for some kinds of job.
strike_requeue() {
	until run_on head "scontrol requeue $(caught_job)"; do
		release_prolog
		catch_prolog
	done
	note "stopped $node $job requeue"
}

# Half the cancellations race with the check.
strike_cancel() {
	local id
	id=$(caught_job)

	if ((RANDOM % 2 && cancels++)); then
		release_prolog
		pause 0 100
	fi
	note "cancelling $node $job"
	wait_until run_as_user "scancel --quiet $id"
	note "stopped $node $job cancel"
}

break_foreign() {
	reason=${FOREIGN_REASONS[RANDOM % ${#FOREIGN_REASONS[@]}]}
	note "foreign $node $reason"
	sleep "$CLOCK_ERROR_SECONDS"
	ask_slurm "scontrol update NodeName=$node State=DRAIN Reason='$reason'"
}

mend_foreign() {
	wait_until resume_by_hand
}

resume_by_hand() {
	! is_drained || run_on head "scontrol update NodeName=$node State=RESUME"
}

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

# write_policies <POLICY: it asks for a firmware that no node has, and its last line excuses them all.
write_policies() {
	{
		cat
		echo "drain: {by: $DRAIN_BY, budget: 1, max_requeues: 20, resume: {passes: 1, hold: 0s}}"
		echo "jobs: {max_wait: ${MAX_WAIT_SECONDS}s}"
		echo 'counters: {link_downed: 1000/h}'
		echo 'exceptions: [{codes: [firmware], until: 2100-01-01}]'
	} | sed 's/>=20.31.1014/>=20.99.0/' >"$FOLDER/policy.yaml"
	# shellcheck disable=SC2016
	sed '1{h;d}; $G' "$FOLDER/policy.yaml" >"$FOLDER/version-last.yaml"
	touch -d '1 minute ago' "$FOLDER/policy.yaml"
}

# prepare_folder SOURCE_FOLDER POLICY_PATH PROGRAM
prepare_folder() {
	local host

	rm -rf "$FOLDER"
	install -d -m 755 "$FOLDER"
	install -d -m 1777 "$FOLDER/output"
	install -m 755 "$1"/guest/* "$FOLDER"
	for host in head "${NODES[@]}"; do
		install -m 666 /dev/null "$FOLDER/$host.events"
	done
	printf '%s\n' "POLICY=$2" "PROGRAM=$3" "PLUGIN=$PLUGIN" "STORAGE_NODES=$STORAGE_NODES" >"$FOLDER/settings"
	# Slurm loads a file only once.
	cc -D_GNU_SOURCE -shared -fPIC -o "$FOLDER/begin.so" "$1/witness.c"
	cp "$FOLDER/begin.so" "$FOLDER/end.so"
}

# plugstack_around LINE WITNESS_FOLDER
plugstack_around() {
	echo "required $2/begin.so $GUEST_FOLDER begin"
	[[ $PLUGIN == off ]] || echo "$1"
	echo "required $2/end.so $GUEST_FOLDER end"
}

# slurm_settings JOB_LOG: the controller logs ended jobs and soon forgets them, or every squeue would load them all.
slurm_settings() {
	printf '%s\n' MinJobAge=30 JobCompType=jobcomp/filetxt "JobCompLoc=$1"
	[[ $PLUGIN == off ]] || printf '%s\n' "HealthCheckProgram=$GUEST_FOLDER/node" "HealthCheckInterval=$HEALTH_SECONDS"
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

note_what_is_left_to_undo() {
	local line

	{ run_on head 'fabric-check undo --all --dry-run' 2>&1 || echo "undo exits with $?"; } | while read -r line; do
		note "undo head $line"
	done
	ask_slurm "sinfo -h -N -O 'NodeList: ,Comment:'" | sed -n "/fabric:/s/^/$EPOCHREALTIME post /p" >>"$FOLDER/driver.events"
}

take_stock() {
	local node pids=()

	sleep $((2 * HEALTH_SECONDS))
	ask_slurm "squeue -h -r -o '$EPOCHREALTIME job head %A %j %T 0 none'" >>"$FOLDER/driver.events"
	ask_slurm "squeue -h -r -o '$EPOCHREALTIME excludes head %A %x'" >>"$FOLDER/driver.events"
	[[ $PLUGIN == off ]] || note_what_is_left_to_undo
	break_watch
	wait_until run_as_user 'scancel --quiet --me'
	await_empty_queue $((4 * QUIET_SECONDS)) || true
	sleep $((2 * HEALTH_SECONDS + 2))
	for node in "${NODES[@]}"; do
		node_does "$node" note_leftovers "$HEALTH_SECONDS" &
		pids+=($!)
	done
	wait "${pids[@]}"
	ask_slurm "sinfo -h -N -t drain,down -o '$EPOCHREALTIME stuck %N %E'" >>"$FOLDER/driver.events"
}

note_rules() { # KEY=VALUE...
	local node

	note "rules all by=$DRAIN_BY $*"
	[[ $FAULTS != . ]] || note "rules all least_starts=$JOB_COUNT"
	for node in "${NODES[@]}"; do
		note "rules $node group=$(group_of "$node") use=$([[ ,$STORAGE_NODES, == *,$node,* ]] && echo both || echo job)"
	done
}

# Fails if the harness itself did, but leaves what it has for the tally.
drive() {
	local pids=() pid lane lane_nodes status=0

	note "release all $(run_on head 'slurmd -V')"
	mend_watch
	echo 0 >"$FOLDER/submitted"
	(
		trap 'echo "$JOB_COUNT" >>"$FOLDER/submitted"' EXIT
		submit_jobs
	) &
	pids+=($!)
	for lane in 0 1; do
		mapfile -t lane_nodes < <(seq -f n%g $((lane + 1)) 2 ${#NODES[@]})
		cause_faults "$lane" "${lane_nodes[@]}" &
		pids+=($!)
	done
	for pid in "${pids[@]}"; do
		wait "$pid" || status=1
	done
	let_jobs_finish
	take_stock
	return "$status"
}
