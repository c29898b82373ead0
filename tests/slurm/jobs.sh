# shellcheck shell=bash
# Submitting and watching jobs, as an ordinary user in that user's home.

. tests/slurm/cluster.sh

# as_user [NAME=VALUE]... COMMAND...
as_user() {
	timeout 60 setpriv --reuid="$CLUSTER_USER" --regid="$CLUSTER_USER" --clear-groups \
		env HOME="/home/$CLUSTER_USER" "$@"
}

# A payload that leaves one line in ./starts whenever it starts.
# shellcheck disable=SC2016,SC2034
RECORD_START='echo "$SLURM_JOB_NODELIST" >>starts'

# submit SCRIPT [SBATCH_OPTION...]: prints the job's id. Output goes to ID.out.
submit() {
	printf '#!/bin/bash\n%s\n' "$1" |
		as_user sbatch --parsable --output=%j.out --open-mode=append "${@:2}"
}

# With SLURM_CONF=$TEST_TMP/slurm.conf, $UNCHECKED_LEVEL then goes to the prolog as it is.
write_config_that_checks_no_value() {
	gcc -shared -fPIC -o "$TEST_TMP/plugin.so" /mnt/tests/slurm/unchecked-option.c
	echo "required $TEST_TMP/plugin.so" >"$TEST_TMP/plugstack.conf"
	cp /etc/slurm/slurm.conf "$TEST_TMP"
}

# Slurm passes over a node whose last job is still in its epilog.
no_job_is_completing() {
	[[ -z $(squeue -h -t COMPLETING) ]]
}

# run_batch SCRIPT [SBATCH_OPTION...]: waits for success; sets $job and $output.
run_batch() {
	wait_until no_job_is_completing
	job=$(submit "$@")
	wait_for_job "$job" COMPLETED
	output=$(without_waits_for_steps <"$job.out")
}

# run_step SRUN_ARGUMENT...: must succeed; sets $output.
run_step() {
	wait_until no_job_is_completing
	capture as_user srun "$@"
	assert_eq "$status" 0 "srun printed '$output' and its status"
}

# The lines of ./starts, sorted and joined by spaces.
starts() {
	[[ ! -e starts ]] || sort starts | xargs
}

# job_field JOB FIELD: one of squeue's --Format fields. JOB may be ARRAY_TASK or HET+OFFSET.
job_field() {
	squeue -h -t all -r -j "$1" -O "$2:1000" | sed 's/ *$//'
}

job_is_held() {
	[[ $(job_field "$1" State) == PENDING && $(job_field "$1" PriorityLong) == 0 ]]
}

job_has_ended() {
	local states

	states=$(job_field "$1" State)
	[[ -n $states && ! $states =~ PENDING|CONFIGURING|RUNNING|COMPLETING|REQUEUE ]]
}

# wait_for_job JOB STATE: waits for its end, which must be STATE.
wait_for_job() {
	wait_until job_has_ended "$1"
	assert_eq "$(job_field "$1" State | sort -u)" "$2" "the state of job $1"
}

# job_waits_after JOB RESTARTS: pending again, with every prolog and epilog over.
job_waits_after() {
	[[ $(squeue -h -j "$1" -O State,RestartCnt | xargs) == "PENDING $2" ]]
}

# all_jobs FIELD: "COUNT VALUE" for each value that it has among all jobs and tasks.
all_jobs() {
	squeue -h -t all -r -O "$1:100" | sort | uniq -c | xargs
}

excluded_nodes() {
	squeue -h -t all -j "$1" -o %x
}

queue_is_empty() {
	[[ -z $(squeue -h) ]]
}

# The lines that fabric-check addressed to the user in $output.
our_lines() {
	grep 'fabric-check: ' <<<"$output" || true
}

# assert_one_line [PART...]: $output has one line of ours, with all these parts.
assert_one_line() {
	local part

	assert_eq "$(our_lines | wc -l)" 1 "in '$output', the number of our lines"
	for part; do
		assert_contains "$(our_lines)" "$part" 'our line'
	done
}

assert_no_line() {
	assert_eq "$(our_lines)" '' 'what we said to the job'
}

# show VARIABLE...: a shell command that prints "NODE: VALUE...", with "unset" for none.
show() {
	local name command="echo \"\$SLURMD_NODENAME:"

	for name; do
		command+=" \${$name-unset}"
	done
	echo "$command\""
}

# What `show` printed in $output, sorted and joined by "; ".
shown() {
	grep -E '^n[0-9]:' <<<"$output" | sort | sed -z 's/\n$//; s/\n/; /g'
}
