# shellcheck shell=bash disable=SC2034,SC2153,SC2154
# Submits the jobs and causes the faults, on either kind of cluster. It only logs: tally.awk judges.
#
# The cluster's script sets FOLDER and GUEST_FOLDER (one folder, as seen here and on the nodes), NODES, NODE_GROUPS,
# STORAGE_NODES, JOB_COUNT, BACKLOG, DRAIN_BY, HEALTH_SECONDS, QUIET_SECONDS and CLOCK_ERROR_SECONDS. It defines run_on,
# run_as_user, shares_with_all, and break_ and mend_ for port_down, cable_loss, probe_hang, probe_crash and daemon. It
# notes the "rules" that tally.awk reads.

# shellcheck source=tests/soak/set-up.sh
. "${BASH_SOURCE%/*}/set-up.sh"
# shellcheck source=tests/soak/submit.sh
. "${BASH_SOURCE%/*}/submit.sh"
# shellcheck source=tests/soak/faults.sh
. "${BASH_SOURCE%/*}/faults.sh"
# shellcheck source=tests/soak/admin.sh
. "${BASH_SOURCE%/*}/admin.sh"
# shellcheck source=tests/soak/episodes.sh
. "${BASH_SOURCE%/*}/episodes.sh"
# shellcheck source=tests/soak/stock.sh
. "${BASH_SOURCE%/*}/stock.sh"

MAX_WAIT_SECONDS=20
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
