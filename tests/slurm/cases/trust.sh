# shellcheck shell=bash disable=SC2154 # capture sets $status
# Root obeys nothing that a user can change, and hears nothing that a user says.

. tests/slurm/jobs.sh

VERDICT=$(show FABRIC_CHECK_VERDICT)

# assert_runs_unchecked LOGGED: with n1's port down, a check that ran would have stopped the job.
assert_runs_unchecked() {
	run_step -w n1 sh -c "$VERDICT"
	assert_eq "$(shown)" 'n1: unknown'
	assert_one_line
	assert_contains "$(logged_by n1)" "$1" "slurmd's log"
	assert_eq "$(drained_nodes)" ''
}

test_a_policy_that_others_can_change_is_refused() {
	set_port down n1
	start_cluster
	chmod g+w "$POLICY"
	assert_runs_unchecked "others can write to $POLICY, so root refuses it"
	assert_one_line "others can write to $POLICY"
	on_node n1 check
	assert_eq "$status" 3 "the status of check, which said '$output',"
	on_node n1 health
	assert_contains "$output" "others can write to $POLICY"

	set_policy
	chown "$CLUSTER_USER" "${POLICY%/*}"
	assert_runs_unchecked "${POLICY%/*} belongs to uid 1000, so root refuses $POLICY"
	capture as_user "$PROGRAM" check --sysroot "$CLUSTER/n1/sysroot"
	assert_eq "$status" 2 "the status of a user's own check, which said '$output',"
	cp -r "$CLUSTER/n1/sysroot" "$TEST_TMP/n1"
	capture "$PROGRAM" policy lint --captures "$TEST_TMP"
	assert_contains "$output" port-down 'what lint says of a draft'
}

test_a_program_that_others_can_change_is_not_run() {
	set_port down n1
	start_cluster
	chmod o+w "$PROGRAM"
	on_node n1 health
	assert_eq "$status:$output" "0:others can write to $PROGRAM, so root refuses it"
	SLURMD_NODENAME=n1 SLURM_JOB_ID=9 capture /usr/local/libexec/fabric-check/prolog
	assert_eq "$status:$output" "0:job 9: others can write to $PROGRAM, so root refuses it"

	write_script "$PROGRAM" <<<"touch $CLUSTER/ran"
	chown "$CLUSTER_USER" "$PROGRAM"
	assert_runs_unchecked "$PROGRAM belongs to uid 1000, so root refuses it"
	[[ ! -e $CLUSTER/ran ]] || fail "root ran a user's program"
}

test_links_in_a_state_folder_that_others_can_change_are_not_followed() {
	local state=$CLUSTER/n1/run/fabric-check name

	install -d -m 1777 "$state"
	chmod 777 "$RECORDS"
	mkdir "$CLUSTER/roots"
	echo precious >"$CLUSTER/roots/settings"
	as_user ln -s "$CLUSTER/roots" "$state/job.101"
	as_user ln -s "$CLUSTER/roots" "$state/job.102"
	for name in "$state"/n1.{101.result,101.baseline,mlx5_1.turn,drain.lock} "$RECORDS"/n1.{events,failures,news,routine}.jsonl; do
		as_user ln -s "$CLUSTER/roots/settings" "$name"
	done
	start_cluster
	assert_runs_unchecked 'others can write to /run/fabric-check, so root refuses it'
	assert_contains "$(logged_by n1)" "others can write to $RECORDS, so root refuses it"

	chmod 755 "$state" "$RECORDS"
	assert_runs_unchecked 'belongs to uid 1000, so root refuses it'
	assert_eq "$(cat "$CLUSTER"/roots/*)" precious "root's files"
	capture "$PROGRAM" doctor --node n1
	assert_contains "$output" "-> move all that others made or could change out of $RECORDS"
}

test_a_baseline_that_a_user_could_have_made_drains_nothing() {
	set_drops 0 n1
	start_cluster
	job=$(submit 'until [[ -e go ]]; do sleep 0.1; done' -w n1)
	wait_until test -e "$job.out"
	chown "$CLUSTER_USER" "$CLUSTER/n1/run/fabric-check/n1.$job.baseline"
	set_drops 5 n1
	touch go
	wait_for_job "$job" COMPLETED
	assert_eq "$(drained_nodes)" ''
	assert_eq "$(records_of n1 epilog)" '' "the epilog's records"
}

# Notes all that the program is given, at each start. The marker is in every name and value of the user's.
spy_on_program() {
	mv "$PROGRAM" "$PROGRAM.real"
	write_script "$PROGRAM" <<-EOF
		{ echo "started \$* in \$(pwd -P)"; tr '\\0' '\\n' </proc/\$\$/environ; ls -l /proc/\$\$/fd; } >>$CLUSTER/given
		exec $PROGRAM.real "\$@"
	EOF
}

# A directory and an environment with all that would steer a loader, libibverbs, UCX, libdat or us.
make_users_trappings() {
	as_user mkdir marker
	cd marker || return
	as_user ln -s /etc/shadow ucx.conf
	as_user ln -s "$CLUSTER/n2/sysroot/sys" sys
	as_user ln -s /dev/zero libslurm.so
	as_user sh -c "echo 'version: 1
groups: [{ports: [{count: 9}]}]' >policy.yaml"
	trappings=$(printf ",%s=$PWD" LD_LIBRARY_PATH SYSFS_PATH UCX_CONFIG_DIR UCX_MODULE_DIR RDMAV_DRIVERS DAT_OVERRIDE \
		TMPDIR HOME FABRIC_CHECK_POLICY SPANK_marker SPANK_FABRIC_CHECK_ENV)
}

test_nothing_of_a_users_reaches_the_program() {
	spy_on_program
	write_config_that_checks_no_value
	start_cluster
	make_users_trappings
	SLURM_CONF=$TEST_TMP/slurm.conf UNCHECKED_LEVEL='--policy=marker/policy.yaml' run_batch "$VERDICT" \
		--job-name=marker --comment=marker --export="ALL$trappings"
	assert_eq "$(shown)" 'n1: pass'
	run_step -w n2 --job-name=marker --export="ALL$trappings" sh -c "$VERDICT"
	assert_eq "$(shown)" 'n2: pass'
	wait_until no_job_is_completing

	assert_eq "$(grep -c '^started .*log --policy .* in /$' "$CLUSTER/given")" 4 'the prologs and epilogs that ran in /'
	assert_lacks "$(<"$CLUSTER/given")" marker 'what root was given'
	assert_eq "$(drained_nodes)" ''
}

# as_uid UID COMMAND...: on n1, in the group of the jobs' owner.
as_uid() {
	capture in_node n1 setpriv --reuid="$1" --regid=1000 --clear-groups "${@:2}"
}

test_a_jobs_files_and_a_private_policys_env_are_for_its_owner_and_root() {
	local state=/run/fabric-check

	set_policy 'groups: [{name: all, ports: [{}], env: {TOKEN: secret}}]'
	chmod 600 "$POLICY"
	install -d -m 755 "$CLUSTER/n1$state"
	start_cluster
	# shellcheck disable=SC2016
	job=$(submit 'cat "$UCX_CONFIG_DIR/ucx.conf" >seen; until [[ -e go ]]; do sleep 0.1; done' -N2)
	wait_until grep -qs mlx5_1 seen

	as_uid 1000 "$PROGRAM" env --plain --job "$job"
	assert_contains "$output" TOKEN=secret
	as_uid 1000 "$PROGRAM" env --plain
	assert_contains "$output" TOKEN=secret "what the owner's only job was given"
	as_uid 1000 sh -c "echo A=b >>$state/job.$job/settings || touch $state/job.$job/new"
	assert_eq "$status" 1 "the status of the owner's writing"
	capture in_node n1 "$PROGRAM" env --plain
	assert_contains "$output" TOKEN=secret 'what root is told'

	as_uid 1001 "$PROGRAM" env --job "$job"
	assert_eq "$status $output" "3 fabric-check: job $job has no settings on this node"
	as_uid 1001 sh -c "$PROGRAM env; find $state $state/running; cat $state/running/*"
	assert_lacks "$output" secret
	assert_lacks "$output" "$job"
	as_uid 1001 sh -c "cat $state/job.$job/settings $state/job.$job/ucx.conf $state/n1.$job.result 2>/dev/null"
	assert_eq "$output" ''

	# What a user's `pairs` asks, lest it blame a link that another job keeps busy.
	cc -D_GNU_SOURCE -I/mnt -o /srv/others /mnt/util/{job_files,text}.c -xc - <<-EOF
		#include "util/job_files.h"
		int main(void) { return 10 * job_files_of_others_exist("n1", 0) + job_files_of_others_exist("n1", $job); }
	EOF
	as_uid 1001 /srv/others
	assert_eq "$status" 10 'whether others run, seen from outside the job and from inside,'

	touch go
	wait_for_job "$job" COMPLETED
	wait_until no_job_is_completing
	assert_eq "$(find "$CLUSTER/n1$state/running" -mindepth 1)" '' 'what is listed as running'
}
