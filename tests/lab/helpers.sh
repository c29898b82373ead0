# shellcheck shell=bash disable=SC2154
# What the lab tests share. Each starts on a healthy, idle cluster.

POLICY=/etc/fabric-check/policy.yaml
export LAB_TIMEOUT=${LAB_TIMEOUT:-90}

after_each() {
	lab reset
	lab user 'rm -f ./*'
}

on_failure() {
	lab on head 'sinfo -N -o "%N %T %E"; squeue -t all | tail -n 5; tail -n 15 /run/slurm/slurmctld.log'
	for node in n1 n2; do
		echo "-- $node"
		lab on "$node" tail -n 15 /run/slurm/slurmd.log
	done
}

# edit_policy HOST SED_SCRIPT: fails if that changes nothing.
edit_policy() {
	lab on "$1" "sed -i $(printf %q "$2") $POLICY && ! cmp -s $POLICY /lab/guest/policy.yaml"
}

# set_check HOST "KEY: VALUE"
set_check() {
	edit_policy "$1" "/^  ${2%%:*}:/d; s/^checks:\$/&\\n  $2/"
}

use_only_rail() { # HOST RAIL
	edit_policy "$1" "s/link_layer: ethernet/name: rxe$2/; s/count: 2/count: 1/"
}

# check NODE: sets $report and $status from `fabric-check check --json`.
# shellcheck disable=SC2034
check() {
	status=0
	report=$(lab on "$1" fabric-check check --json) || status=$?
	echo "$report"
}

# assert_report JQ_FILTER WANTED
assert_report() {
	assert_eq "$(jq -r "$1" <<<"$report")" "$2" "$1"
}

# assert_findings "CODE PORT, ..."
assert_findings() {
	assert_report '[.findings[] | [.code, .port // empty] | join(" ")] | join(", ")' "$1"
}

drained_nodes() {
	lab on head sinfo -h -t drain -o %N
}

# assert_drained NODE REASON_REGEX: that node, and no other.
assert_drained() {
	assert_eq "$(drained_nodes)" "$1" "the drained nodes"
	assert_matches "$(lab on head sinfo -h -n "$1" -o %E)" "$2" "the drain reason"
}

assert_none_drained() {
	assert_eq "$(lab on head 'sinfo -h -t drain -o "%N %E"')" "" "the drained nodes"
}

# assert_told TEXT NODE CODE: one of our lines names the node and the finding.
assert_told() {
	grep -F 'fabric-check: ' <<<"$1" | grep -w -- "$2" | grep -q -- "$3" ||
		fail "no line from fabric-check about $3 on $2:"$'\n'"$1"
}

# run_job COMMAND: as the user. Sets $output to both streams, and fails if the command does.
run_job() {
	capture lab user "$1"
	echo "$output"
	((status == 0)) || fail "exit status $status from: $1"
}

# assert_refused SRUN_OPTIONS NODE CODE: no task starts, and the user is told why.
assert_refused() {
	capture lab user "srun $1 touch started"
	echo "$output"
	((status != 0)) || fail "srun succeeded"
	assert_told "$output" "$2" "$3"
	assert_eq "$(lab user 'find . -name started')" "" "what the tasks wrote"
}

# assert_warned SRUN_OPTIONS NODE CODE: the tasks run, and the user is told.
assert_warned() {
	run_job "srun $1 true"
	assert_told "$output" "$2" "$3"
}

# assert_line TEXT LINE
assert_line() {
	grep -qxF -- "$2" <<<"$1" || fail "no line '$2':"$'\n'"$1"
}

# submit SBATCH_OPTIONS COMMANDS: prints the job's id. Its output goes to the file "output".
submit() {
	lab user "sbatch --parsable --output=output --open-mode=append $1 --wrap=$(printf %q "$2")"
}

# job_field JOB FIELD
job_field() {
	lab on head "scontrol -o show job $1" | grep -oP " $2=\K\S*"
}

job_has_ended() {
	[[ $(job_field "$1" JobState) =~ ^(COMPLETED|FAILED|CANCELLED|NODE_FAIL|TIMEOUT)$ ]]
}

await_completion() {
	WAIT_INTERVAL=1 wait_until job_has_ended "$1"
	assert_eq "$(job_field "$1" JobState)" COMPLETED "the job's state"
}
