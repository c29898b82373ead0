# shellcheck shell=bash disable=SC2034,SC2153,SC2154
# The faults that both kinds of cluster cause alike. break_ begins one, strike_ follows once an episode's others are
# in place, and mend_ ends it.

FOREIGN_REASONS=('admin: new memory' 'fabric: cable swap' 'fabric: port-down says the vendor (ticket 7)')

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
