# shellcheck shell=bash
# Jobs for which the plugin does not start the program, and all that makes it start it after all.

. tests/slurm/jobs.sh

STATE=$CLUSTER/n1/run/fabric-check
SHOW=$(show FABRIC_CHECK_VERDICT UCX_NET_DEVICES)

# The program keeps the name that the plugin gave it, without which it would offer no shortcut.
note_programs_starts() {
	mv "$PROGRAM" "$PROGRAM.real"
	write_script "$PROGRAM" <<-EOF
		[[ \${SLURMD_NODENAME:-} != n1 ]] || echo "\$1" >>$CLUSTER/started
		exec -a "\$0" $PROGRAM.real "\$@"
	EOF
}

await_epilogs() {
	WAIT_INTERVAL=0.02 wait_until queue_is_empty
}

# launch [SRUN_OPTION]...: a job on n1. Sets $output, and $started to the hooks for which the program ran.
launch() {
	: >"$CLUSTER/started"
	capture as_user srun -w n1 "$@" sh -c "${PAYLOAD:-$SHOW}"
	await_epilogs
	started=$(xargs <"$CLUSTER/started")
}

# A first record is news, and only one that repeats it is offered.
earn_shortcut() {
	for _ in 1 2 3 4; do
		launch
		[[ -n $started ]] || break
	done
	assert_eq "$started" '' 'what the program ran for on a sound node'
	assert_eq "$output" 'n1: pass mlx5_1:1'
}

# gives_way CAUSE [HOOKS] [SRUN_OPTION]...
gives_way() {
	launch "${@:3}"
	assert_eq "$started" "${2:-prolog epilog}" "with $1, what the program ran for"
}

# launch_starts PATTERN
launch_starts() {
	launch
	# shellcheck disable=SC2053
	[[ $started == $1 ]]
}

# Sets $job, which runs on n1 until end_job.
hold_job() {
	rm -f holding finish
	: >"$CLUSTER/started"
	job=$(submit 'touch holding; until [[ -e finish ]]; do sleep 0.05; done' -w n1)
	WAIT_INTERVAL=0.05 wait_until test -e holding
}

end_job() {
	touch finish
	await_epilogs
	started=$(xargs <"$CLUSTER/started")
}

# All that n1 holds for $job, with its id left out.
describe_job() {
	local path

	for path in $(files_of_job "$job"); do
		path=$STATE/${path#*/}
		stat -c '%n %a %U' "$path"
		[[ -d $path ]] || sed 's/ + / - /' "$path" | cksum
	done | sed "s/$job/JOB/"
	in_node n1 setpriv --reuid=1000 --regid=1000 --clear-groups "$PROGRAM" env --plain
	in_node n1 setpriv --reuid=1001 --regid=1000 --clear-groups "$PROGRAM" env --job "$job" 2>&1 | sed "s/$job/JOB/" || true
}

# last_records FILE: the last job's two, without their numbers.
last_records() {
	tail -n 2 "$RECORDS/$1" | sed -E "s/\"job\":$job,/\"job\":JOB,/; s/\"(time|began|hidden_job)\":[1-9][0-9]*/\\1/g"
}

test_a_shortcut_gives_what_the_program_would_until_anything_changes() {
	local by_program records

	note_programs_starts
	set_mpi_policy
	set_drops 7 n1
	echo 'PartitionName=a%b Nodes=n1' >>/etc/slurm/slurm.conf
	start_cluster
	launch
	hold_job
	by_program=$(describe_job)
	end_job
	assert_eq "$started" 'prolog epilog' 'what the program ran for in the second job'
	assert_contains "$by_program" UCX_NET_DEVICES=mlx5_1:1
	records=$(last_records n1.routine.jsonl; last_records public.n1.routine.jsonl)
	earn_shortcut
	hold_job
	assert_eq "$(describe_job)" "$by_program" "the job's files"
	end_job
	assert_eq "$started" '' 'what the program ran for'
	assert_eq "$(last_records n1.routine.jsonl; last_records public.n1.routine.jsonl)" "$records" "the job's records"
	assert_eq "$(files_of_job "$job")$(ls "$STATE/running")" '' 'what is left under /run'

	# The job is another kind.
	gives_way 'two nodes' '' -N2
	assert_eq "$(shown)" 'n1: pass mlx5_1:1; n2: pass mlx5_2:1'
	gives_way 'a level' '' --fabric-check=off
	gives_way 'no settings' '' --fabric-env=off
	assert_eq "$output" 'n1: pass unset'
	gives_way 'a component' '' : -w n2
	gives_way 'a partition that needs care' '' -p 'a%b'
	assert_contains "$(records_of n1 prolog | tail -n 1)" '"partition":"a%b"'
	launch
	assert_eq "$started" '' 'after other kinds of job, what the program ran for'

	hold_job
	scontrol requeue "$job"
	wait_until job_waits_after "$job" 1
	end_job
	assert_matches "$started" '^(epilog )?prolog epilog$' 'for a job that starts twice, what the program ran for'

	# What the pass rests on has changed.
	set_mpi_policy 'mode: export'
	gives_way 'another policy'
	set_mpi_policy
	earn_shortcut
	chmod g+w "${POLICY%/*}"
	gives_way 'a policy that others can replace'
	chmod g-w "${POLICY%/*}"
	earn_shortcut
	touch "$PROGRAM.real"
	gives_way 'another program'
	touch "$PROGRAM"
	gives_way 'another wrapper'
	sed -i 's/$/ policy=\/etc\/fabric-check\/policy.yaml/' /etc/slurm/plugstack.conf
	gives_way 'other arguments'
	touch /etc/fabric-check.off
	gives_way 'the off switch' prolog
	assert_eq "$output" 'n1: unknown unset'
	rm /etc/fabric-check.off
	earn_shortcut
	cat /proc/sys/kernel/random/uuid >"$TEST_TMP/boot"
	among_daemons nsenter --target "$(<"$CLUSTER/n1.id")" --mount --root \
		mount --bind "$TEST_TMP/boot" /proc/sys/kernel/random/boot_id
	gives_way 'another boot'
	fake_write "$CLUSTER/n1/sysroot/etc/ucx/ucx.conf" UCX_NET_DEVICES=mlx5_9:1
	gives_way "the site's own settings" prolog
	rm "$CLUSTER/n1/sysroot/etc/ucx/ucx.conf"
	earn_shortcut

	# What the plugin would read or write is not in order.
	truncate -s -1 "$STATE/n1.prolog.shortcut"
	gives_way 'a shortcut that is cut' prolog
	chmod g+w "$STATE/n1.prolog.shortcut"
	gives_way 'a shortcut that others can change'
	earn_shortcut
	head -c 1M /dev/zero | tr '\0' '\n' >>"$RECORDS/n1.routine.jsonl"
	gives_way 'a full file of records' prolog
	assert_eq "$(wc -l <"$RECORDS/n1.routine.jsonl")" 2 'the records in the new file'
	flock "$STATE/n1.prolog.shortcut" sh -c 'touch locked; until [ -e unlock ]; do sleep 0.1; done' &
	wait_until test -e locked
	gives_way 'an earlier read that hangs'
	touch unlock
	assert_eq "$output" 'n1: pass mlx5_1:1'
	earn_shortcut

	# The node has a fault.
	hold_job
	set_drops 8 n1
	end_job
	assert_eq "$started" epilog 'with a drop under the job, what the program ran for'
	assert_matches "$(records_of n1 epilog)" "\"warn\",\"job\":$job,.*\"growth\":\{\"link_downed\":1\}"
	earn_shortcut
	hold_job
	set_drops 9 n1
	launch_beside_held_job
	end_job
	assert_matches "$(records_of n1 epilog)" "\"warn\",\"job\":$job,.*\"growth\":\{\"link_downed\":1\}"
	earn_shortcut
	set_port down n1
	gives_way 'a port that is down'
	assert_matches "$output" 'n1: fail unset$'
	assert_contains "$(node_reason n1)" port-down
}

# It leaves shortcuts for the counters as they are now, which the held job did not find so.
launch_beside_held_job() {
	for _ in 1 2; do
		run_step -w n1 true
	done
	wait_until no_job_is_completing
	[[ -e $STATE/n1.epilog.shortcut ]]
}

test_a_pass_ends_with_its_time_or_any_failure_and_spares_no_site_check() {
	local site_check="groups: [{name: all, ports: [{use: both}], site_checks: [{name: disk, program: /usr/local/bin/disk, hooks: HOOK}]}]"

	write_script /usr/local/bin/disk <<<"[[ ! -e $CLUSTER/broken ]] || exit 1"
	note_programs_starts
	set_policy "${site_check/HOOK/health}"
	start_cluster
	earn_shortcut
	cp -p "$STATE"/*.shortcut "$TEST_TMP"
	touch "$CLUSTER/broken"
	on_node n1 health
	assert_eq "$(find "$STATE" -name '*.shortcut')" '' 'after a health check with a finding, the shortcuts'
	# As a check would that began before it.
	cp -p "$TEST_TMP"/*.shortcut "$STATE"
	gives_way 'shortcuts from before a finding'
	rm "$CLUSTER/broken"

	for hook in prolog epilog; do
		set_policy "${site_check/HOOK/$hook}"
		launch
		launch
		gives_way "a site check in the $hook" "$hook"
	done

	# Jobs that keep coming do not keep it alive.
	set_policy 'checks: {reuse: 10s, deadline: {quick: 30s}}'
	WAIT_INTERVAL=0 wait_until launch_starts ''
	WAIT_INTERVAL=0 wait_until launch_starts 'prolog*'

	# Each device is read by a child of its own.
	fake_device "$CLUSTER/n1/sysroot" mlx5_8
	set_policy 'checks: {deadline: {quick: 2s}}'
	WAIT_INTERVAL=0 wait_until launch_starts ''
	assert_eq "$output" 'n1: pass mlx5_1:1,mlx5_8:1'
	fake_port_state "$CLUSTER/n1/sysroot" mlx5_8:1 hung
	gives_way 'firmware that hangs'
	assert_matches "$output" 'n1: unknown '
	assert_eq "$(find "$STATE" -name '*.shortcut')$(drained_nodes)" '' 'the shortcuts and the drained nodes'
}

jobs_in_run() {
	(($(find "$STATE" -name 'job.*' | wc -l) == $1))
}

test_without_an_epilog_only_the_files_of_running_jobs_stay() {
	local id

	note_programs_starts
	sed -i 's/fabric_check\.so/fabric_check_prolog.so/' /etc/slurm/plugstack.conf
	start_cluster
	hold_job
	assert_eq "$(files_of_job "$job")" "fabric-check/job.$job fabric-check/job.$job/settings fabric-check/n1.$job.result"
	end_job
	assert_eq "$(files_of_job "$job")" '' 'what a batch job leaves'

	# An allocation may have no process on the node at all.
	id=$(as_user salloc -w n1 --no-shell 2>&1 | sed -n 's/.*Granted job allocation //p')
	wait_until test -e "$STATE/n1.$id.result"
	for _ in {1..15}; do
		run_step -w n1 sh -c "$SHOW"
		assert_eq "$output" 'n1: pass mlx5_1:1'
	done
	assert_eq "$(grep -c epilog "$CLUSTER/started")$(records_of n1 epilog)" 0 'the epilogs and their records'
	touch -d '1 minute ago' "$STATE"/n1.*.result
	run_step -w n1 --fabric-env=off true
	wait_until jobs_in_run 2
	run_step --jobid="$id" sh -c "$SHOW"
	assert_eq "$output" 'n1: pass mlx5_1:1'

	# Or a test between nodes would take the node for shared.
	as_user scancel "$id"
	await_epilogs
	touch -d '1 minute ago' "$STATE"/n1.*.result
	run_step -N2 -w n1 true
	jobs_in_run 1

	# So would a sweep or `pairs`, in a job that has no link test.
	set_policy 'checks: {link_test: false}'
	await_epilogs
	touch -d '1 minute ago' "$STATE"/n1.*.result
	run_step -N2 -w n1 true
	jobs_in_run 1

	# Under the off switch, no job waits for the controller's word on them.
	await_epilogs
	touch -d '1 minute ago' "$STATE"/n1.*.result
	id=$(echo "$STATE"/job.*)
	touch /etc/fabric-check.off
	run_step -N2 -w n1 true
	[[ -d $id ]]
}
