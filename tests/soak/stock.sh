# shellcheck shell=bash disable=SC2034,SC2153,SC2154
# Logs what is left of fabric-check once the jobs and faults are over.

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
