# shellcheck shell=bash
# The four modes, and what each asks of the controller.

. tests/slurm/jobs.sh

SETTINGS=$(show FABRIC_CHECK_LEVEL FABRIC_CHECK_VERDICT UCX_NET_DEVICES)

# The RPCs that the controller has had since `sdiag --reset`, less those that
# Slurm itself makes for one srun. An unforeseen kind therefore counts as ours.
our_rpcs() {
	local slurms_own='REQUEST_(RESOURCE_ALLOCATION|JOB_READY|JOB_STEP_CREATE|STEP_COMPLETE'
	slurms_own+='|COMPLETE_PROLOG|COMPLETE_JOB_ALLOCATION|STATS_INFO)'
	slurms_own+='|MESSAGE_(EPILOG_COMPLETE|NODE_REGISTRATION_STATUS)'

	sdiag | awk '/statistics by message type/ { on = 1; next } !NF { on = 0 } on { print $1 }' |
		{ grep -vxE "$slurms_own" || true; } | sort | xargs
}

epilogs_are_over() {
	sdiag | grep -E 'MESSAGE_EPILOG_COMPLETE .*count:2 ' >/dev/null
}

# Runs a job on n1 and n2, with no other client talking to the controller.
run_counted() {
	sdiag --reset
	capture as_user srun -N2 sh -c "$SETTINGS"
	wait_until epilogs_are_over
	rpcs=$(our_rpcs)
}

test_enforce_makes_no_call_when_the_check_passes() {
	set_policy 'mode: enforce'
	start_cluster
	run_counted
	assert_eq "$(shown)" 'n1: quick pass mlx5_1:1; n2: quick pass mlx5_2:1'
	assert_eq "$rpcs" '' 'our RPCs'
}

test_enforce_calls_when_the_check_fails() {
	needs_srun_to_be_cancelled
	set_policy 'mode: enforce'
	set_port down n2
	start_cluster
	run_counted
	assert_contains "$rpcs" REQUEST_UPDATE_NODE 'our RPCs'
	assert_eq "$(shown)" ''
	assert_eq "$(drained_nodes)" n2
}

test_a_pass_with_mixed_groups_makes_no_call() {
	set_policy 'groups:' \
		'  - {name: new, nodes: n1, ports: [{match: {driver: mlx5_core}, mtu: 4096}]}' \
		'  - {name: old, ports: [{match: {driver: mlx5_core}, mtu: 2048}]}'
	start_cluster
	run_counted
	assert_eq "$(shown)" 'n1: quick pass mlx5_1:1; n2: quick pass mlx5_2:1'
	assert_eq "$rpcs" '' 'our RPCs'
}

test_off_checks_nothing() {
	set_policy 'mode: off'
	set_port down n2
	start_cluster
	run_counted
	assert_eq "$(shown)" 'n1: off unknown unset; n2: off unknown unset'
	assert_no_line
	assert_eq "$rpcs" '' 'our RPCs'
}

test_observe_only_gives_the_verdict() {
	set_policy 'mode: observe'
	set_port down n2
	start_cluster
	run_counted
	assert_eq "$(shown)" 'n1: quick pass unset; n2: quick fail unset'
	assert_no_line
	assert_eq "$rpcs" '' 'our RPCs'
	assert_contains "$(<"$CLUSTER/n2.log")" port-down "slurmd's log"
}

test_export_sets_and_warns_but_stops_nothing() {
	set_policy 'mode: export'
	set_port down n2
	start_cluster
	run_batch "srun sh -c '$SETTINGS'" -N2
	assert_eq "$(shown)" 'n1: quick pass mlx5_1:1; n2: quick fail unset'
	assert_one_line n2 port-down
	assert_eq "$(job_field "$job" RestartCnt)" 0 'the restart count'

	set_old_firmware n3
	run_step -w n3 sh -c "$SETTINGS"
	assert_eq "$(shown)" 'n3: quick fail mlx5_3:1'
	assert_eq "$(drained_nodes)" ''
}

test_a_group_overrides_the_mode() {
	needs_srun_to_be_cancelled
	set_policy 'mode: observe' 'groups:' \
		'  - {name: pilot, nodes: n1, mode: enforce, ports: [{match: {driver: mlx5_core}, use: both, mtu: 4096}]}' \
		'  - {name: rest, ports: [{match: {driver: mlx5_core}, mtu: 4096}]}'
	set_port down n1 n2
	start_cluster
	assert_fails as_user srun sh -c "$RECORD_START"
	run_step -w n2 sh -c "$RECORD_START"
	assert_eq "$(starts)" n2
	assert_eq "$(drained_nodes)" n1
}

test_the_off_switch_beats_every_group_and_a_broken_program() {
	set_policy 'groups: [{mode: enforce, ports: [{}]}]'
	set_port down n1
	touch /etc/fabric-check.off
	start_cluster
	on_node n1 health
	assert_eq "$output" 'n1: is not checked, as its mode is off'
	capture "$PROGRAM" doctor --node n1
	assert_contains "$output" '-> rm /etc/fabric-check.off'

	mv "$PROGRAM" "$PROGRAM.real"
	run_step -w n1 sh -c "$SETTINGS"
	assert_eq "$output" 'n1: off unknown unset'
	wait_until no_job_is_completing
	write_script "$PROGRAM" <<<"echo \$1 >>$CLUSTER/ran; trap '' ALRM; exec sleep 600"
	run_step -w n1 sh -c "$SETTINGS"
	assert_eq "$output" 'n1: off unknown unset'
	wait_until no_job_is_completing
	assert_eq "$(<"$CLUSTER/ran")" prolog 'the hooks that were started'
	assert_eq "$(drained_nodes)" ''

	mv "$PROGRAM.real" "$PROGRAM"
	rm /etc/fabric-check.off
	capture as_user srun -w n1 true
	assert_eq "$(drained_nodes)" n1
}

test_under_the_off_switch_jobs_keep_the_last_good_policys_env() {
	local seen group='groups: [{name: all, ports: [{}], env: {UCX_IB_TRAFFIC_CLASS: "106"}}]'

	seen=$(show FABRIC_CHECK_LEVEL UCX_IB_TRAFFIC_CLASS UCX_NET_DEVICES)
	set_policy "$group"
	start_cluster
	run_step -w n1 sh -c "$seen"
	assert_eq "$output" 'n1: quick 106 mlx5_1:1'

	touch /etc/fabric-check.off
	set_port down n1
	run_step -w n1 sh -c "$seen"
	assert_eq "$output" 'n1: off 106 unset'
	set_policy 'groups: ['
	run_step -w n1 sh -c "$seen"
	assert_eq "$output" 'n1: off 106 unset' 'with a broken policy, the output'
	set_policy 'mode: off' "$group"
	run_step -w n1 sh -c "$seen"
	assert_eq "$output" 'n1: off unset unset'
	assert_eq "$(drained_nodes)" ''
}

test_a_job_runs_though_the_look_for_the_off_switch_hangs() {
	cc -shared -fPIC -o /srv/hang.so -xc - <<-'EOF'
		#include <fcntl.h>
		#include <signal.h>
		#include <string.h>
		#include <unistd.h>
		int access(const char *path, int mode)
		{
			if (strcmp(path, "/etc/fabric-check.off") == 0 && signal(SIGALRM, SIG_IGN) != SIG_ERR)
				sleep(600);
			return faccessat(AT_FDCWD, path, mode, 0);
		}
	EOF
	echo /srv/hang.so >/etc/ld.so.preload
	start_cluster
	capture as_user srun -w n1 sh -c "$SETTINGS"
	rm /etc/ld.so.preload
	assert_eq "$status $(shown)" '0 n1: off unknown unset'
	assert_contains "$(logged_by n1)" 'looking for /etc/fabric-check.off hangs'
}
