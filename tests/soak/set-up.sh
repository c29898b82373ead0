# shellcheck shell=bash disable=SC2034,SC2153,SC2154
# The policy, plugins and settings of a cluster under the soak.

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

note_rules() { # KEY=VALUE...
	local node

	note "rules all by=$DRAIN_BY $*"
	[[ $FAULTS != . ]] || note "rules all least_starts=$JOB_COUNT"
	for node in "${NODES[@]}"; do
		note "rules $node group=$(group_of "$node") use=$([[ ,$STORAGE_NODES, == *,$node,* ]] && echo both || echo job)"
	done
}
