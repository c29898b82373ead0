# shellcheck shell=bash disable=SC2034,SC2153,SC2154
# The soak's jobs: the stream of them, and those that are meant for one node.

# Arrays bring most of the jobs, at little cost.
KINDS=(array array array array array wide-array wide-array batch batch srun srun srun no-requeue
	wide wide-steps wide-srun wide-srun full full-srun)
USES=(local fabric)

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
