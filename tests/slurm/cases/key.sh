# shellcheck shell=bash disable=SC2016
# Tests between nodes that prove themselves with a key.

. tests/slurm/rendezvous.sh

KEY=/etc/fabric-check/key

assert_doctor_says() {
	local part

	capture "$PROGRAM" doctor --node n1
	for part; do
		assert_contains "$(tr -s ' ' <<<"$output")" "$part" 'what doctor said'
	done
}

assert_full_check_runs() {
	run_step -N3 --fabric-check=full sh -c "$LEVEL"
	assert_one_line 'full check: 3 pairs tested'
	assert_eq "$(shown)" 'n1: full pass; n2: full pass; n3: full pass'
}

# The job runs, and only one that asked for the full check is told.
assert_key_is_refused() {
	run_step -N3 --fabric-check=full sh -c "$LEVEL"
	assert_one_line "$1" 'so the quick check ran'
	assert_eq "$(shown)" 'n1: quick pass; n2: quick pass; n3: quick pass'
	assert_doctor_says 'warn key' "$1" "$2"
}

test_under_auth_slurm_nodes_meet_with_no_munged_and_no_setup() {
	needs_slurm_plugin auth_slurm
	use_auth_slurm
	set_link_policy 20s
	plug_in_adapters
	start_cluster
	assert_fails test -e "$CLUSTER/munge/socket"

	run_step -N4 true
	assert_no_line
	wait_until eval '[[ $(link_tested_nodes) == "n1 n2 n3 n4" ]]'
	assert_full_check_runs
	assert_doctor_says 'ok key nodes prove themselves with /etc/slurm/slurm.key' 'ok munge'

	capture as_user srun -N2 "$PROGRAM" pairs --sysroot /srv/sysroot
	assert_contains "$output" 'only root can read the key'
	capture srun -N2 "$PROGRAM" pairs --sysroot /srv/sysroot --json
	assert_contains "$output" '"findings"'

	chmod 640 /etc/slurm/slurm.key
	assert_key_is_refused 'slurm.key is open to others (mode 0640)' 'chmod 600'
}

test_the_policys_key_serves_in_place_of_munge() {
	needs_munged
	set_full_policy "key_file: $KEY"
	plug_in_adapters
	start_cluster
	assert_key_is_refused "$KEY: No such file" /dev/urandom
	(umask 077 && echo secret >"$KEY")
	assert_key_is_refused 'is too short' /dev/urandom
	run_step -N3 true
	assert_no_line

	head -c 64 /dev/urandom >"$KEY"
	assert_full_check_runs
	assert_doctor_says "ok key nodes prove themselves with $KEY"
	# A user still has munge.
	capture as_user srun -N2 "$PROGRAM" pairs --sysroot /srv/sysroot --json
	assert_contains "$output" '"findings"'
}

# The policy would wait for n2 for longer than this test does.
test_a_prolog_ends_before_the_jobs_credential_does() {
	needs_slurm_plugin auth_slurm
	use_auth_slurm
	set_slurm AuthInfo=use_client_ids,ttl=24
	set_full_policy ''
	before_each_check <<<'[[ $SLURMD_NODENAME != n2 ]] || exit 0'
	start_cluster
	job=$(submit true -N2 --fabric-check=full)
	assert_doctor_says "a job's credential lasts 24 s, so probes get 17 s" 'in AuthInfo'
	wait_until grep -q "job $job: peer-absent" "$CLUSTER/n1.log"
	wait_for_job "$job" COMPLETED
}
