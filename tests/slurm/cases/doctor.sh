# shellcheck shell=bash disable=SC2154 # capture sets $status
# `doctor`, on good setups and bad ones. It reads the files anew, so one cluster serves for all.

. tests/slurm/jobs.sh

PLUGIN=/usr/local/lib/slurm/fabric_check.so
HOOKS=/usr/local/libexec/fabric-check
CONF=/etc/slurm/slurm.conf
STACK=/etc/slurm/plugstack.conf

make_good_setup() {
	reset_slurm_conf
	set_slurm "HealthCheckProgram=$HOOKS/health" HealthCheckInterval=300 PropagateResourceLimitsExcept=MEMLOCK \
		BatchStartTimeout=90
	echo "optional $PLUGIN" >"$STACK"
	set_policy
}

# assert_doctor STATUS [PART]...: then makes the setup good again. Runs of spaces count as one.
assert_doctor() {
	local part

	capture "$PROGRAM" doctor --node n1
	output=$(tr -s ' ' <<<"$output")
	for part in "${@:2}"; do
		assert_contains "$output" "$part" 'what doctor said'
	done
	assert_eq "$status" "$1" "after '$output', the status"
	make_good_setup
}

assert_plugstack_is_followed() {
	mkdir -p /srv/stack/more /srv/plugins
	cp "$PLUGIN" /srv/plugins
	printf '%s\n' "# optional $PLUGIN" 'include top.conf.absent' 'include more/*.conf' >/srv/stack/top.conf
	printf '\n%s\n' 'required fabric_check.so polcy=x # why not' >/srv/stack/more/ours.conf
	set_slurm PlugStackConfig=/srv/stack/top.conf "PluginDir=$(slurm_plugin_folder):/srv/plugins"
	assert_doctor 1 'ok plugin /srv/plugins/fabric_check.so, from /srv/stack/more/ours.conf:2,' \
		'-> /srv/stack/more/ours.conf:2: optional /srv/plugins/fabric_check.so polcy=x' 'remove polcy=x'

	echo "include $STACK" >"$STACK"
	assert_doctor 2 'fail plugin is not in' "-> $STACK: optional $PLUGIN"
	echo 'optional fabric_check.so' >"$STACK"
	assert_doctor 2 'fail plugin fabric_check.so is not in PluginDir'
	cc -shared -fPIC -o /srv/plugins/fabric_check.so -xc - <<<'const unsigned plugin_version = 0x150800;'
	echo 'optional /srv/plugins/fabric_check.so program=/usr/bin/true policy=/srv/absent' >"$STACK"
	assert_doctor 2 'is built for Slurm 21.08, want 2' 'for the running slurmd' 'fail program /usr/bin/true' \
		'fail policy /srv/absent: No such file'

	printf 'optional %s\n' "${PLUGIN%.so}_prolog.so" >"$STACK"
	assert_doctor 0 'ok plugin has no epilog'
	printf 'optional %s\n' "${PLUGIN%.so}_prolog.so" >"$STACK"
	set_slurm "Epilog=$HOOKS/epilog"
	assert_doctor 1 "so $HOOKS/epilog checks nothing"
	printf 'optional %s\n' "$PLUGIN" "${PLUGIN%.so}_prolog.so" >"$STACK"
	assert_doctor 2 'each job is checked twice' "-> $STACK:2: remove that line"

	write_script /srv/plugins/slurmd <<<'echo slurm 99.05.1'
	echo "optional $PLUGIN verbose" >"$STACK"
	PATH=/srv/plugins:$PATH assert_doctor 2 'want 99.05 for /srv/plugins/slurmd'
	assert_lacks "$output" verbose
}

assert_settings_are_judged() {
	local timeout=": PrologEpilogTimeout" health=('limit for a health check is 60 s' 'at most 53 s')

	! slurm_is_at_least 25.05 || timeout="-> $CONF: PrologTimeout"
	! slurm_is_at_least 26.05 || health=('HealthCheckTimeout is 60 s, so probes get 53 s' HealthCheckTimeout=67)
	set_slurm PrologFlags= PrologEpilogTimeout=50 HealthCheckProgram= HealthCheckInterval= \
		PropagateResourceLimitsExcept=CORE BatchStartTimeout=
	assert_doctor 1 'lacks Alloc' "-> $CONF: PrologFlags=Alloc,DeferBatch"$'\n' "$timeout=67" \
		"BatchStartTimeout is 10 s, so probes get 13 s of the policy's 60" "-> $CONF: BatchStartTimeout=57" \
		"-> $CONF: HealthCheckProgram=$HOOKS/health" HealthCheckInterval=300 Except=CORE,MEMLOCK
	set_slurm PrologFlags=Contain PrologEpilogTimeout=10 HealthCheckNodeState=ALLOC
	assert_doctor 1 'lacks DeferBatch' PrologFlags=Alloc,DeferBatch,Contain 'warn timeouts' NodeState=ALLOC,IDLE
	set_slurm PrologFlags=Alloc,DeferBatch,Serial PropagateResourceLimitsExcept=
	set_policy 'checks: {deadline: {quick: 30s, ucx: 30s}}'
	assert_doctor 1 'has Serial' "${health[@]}" Except=MEMLOCK
	set_slurm PrologFlags=Alloc,DeferBatch,Serial HealthCheckProgram= PrologEpilogTimeout=20 BatchStartTimeout=
	set_policy 'checks: {allow: [quick]}' 'drain: {resume: never}'
	assert_doctor 0 'resumes no node' "is 20 s, and leaves probes the policy's 13"
	cp "$POLICY" /srv/policy.yaml
	echo "optional $PLUGIN policy=/srv/policy.yaml" >"$STACK"
	assert_doctor 1 "$HOOKS/health --policy /srv/policy.yaml"
	echo 'version: [' >"$POLICY"
	assert_doctor 2 "fail policy $POLICY:" 'unknown timeouts'
	if slurm_is_at_least 24.05; then
		set_slurm PrologFlags=Alloc,DeferBatch,RunInJob "Prolog=$HOOKS/prolog"
		assert_doctor 2 'ok flags Prolog calls' "-> $CONF: Epilog=$HOOKS/epilog"
	fi
}

assert_sites_choices_are_weighed() {
	local power=(SuspendProgram=/bin/true ResumeProgram=/bin/true SuspendTime=600)

	set_slurm JobRequeue=0 JobSubmitPlugins=lua
	assert_doctor 0 'ok jobs JobRequeue is 0' 'JobSubmitPlugins has lua'
	slurm_is_at_least 24.05 || return 0
	set_slurm JobRequeue=0 PrologFlags=Contain,DeferBatch SlurmctldParameters=enable_stepmgr
	assert_doctor 0 PrologFlags=Alloc,DeferBatch,Contain,ForceRequeueOnFail 'under enable_stepmgr'
	set_slurm "${power[@]}" SuspendExcStates=DOWN
	assert_doctor 1 'no health check can resume' SuspendExcStates=DOWN,DRAIN
	set_slurm "${power[@]}" SlurmctldParameters=idle_on_node_suspend
	assert_doctor 1 'lifts our drain unchecked' SuspendExcStates=DRAIN
	set_slurm "${power[@]}" SuspendExcStates=drain JobRequeue=0 PrologFlags=DeferBatch,ForceRequeueOnFail
	assert_doctor 0 'powers no drained node down' 'can be requeued'
}

assert_nhc_is_not_kept_waiting() {
	local line="* || setsid --fork $HOOKS/health >/dev/null 2>&1"

	mkdir -p /etc/nhc
	write_script /srv/nhc </dev/null
	set_slurm HealthCheckProgram=/srv/nhc
	assert_doctor 1 'does not call' "-> /etc/nhc/nhc.conf: $line"
	set_slurm HealthCheckProgram=/srv/nhc
	echo "* || $HOOKS/health" >/etc/nhc/nhc.conf
	assert_doctor 1 'NHC waits for' "-> /etc/nhc/nhc.conf: $line"
	set_slurm HealthCheckProgram=/srv/nhc
	echo "$line" >/etc/nhc/nhc.conf
	assert_doctor 0 'calls fabric-check, in /etc/nhc/nhc.conf'
}

assert_owners_are_judged() {
	mkdir -p /srv/ucx/lib
	touch /srv/ucx/lib/libucp.so.0
	ln -s ucx/lib /srv/current
	chmod g+w /srv/ucx
	set_policy 'groups: [{name: all, ports: [{}], export: nccl, env: {LD_LIBRARY_PATH: /srv/current}}]'
	assert_doctor 0
	set_policy 'groups: [{name: all, ports: [{}], export: libfabric, env: {LD_LIBRARY_PATH: /srv/current}}]'
	assert_doctor 2 '-> chmod go-w /srv/ucx'
	cp -r /srv/ucx/lib /srv/spack
	chown -R "$CLUSTER_USER" /srv/spack
	set_policy 'groups: [{name: all, ports: [{}], ucx: {libraries: [/srv/spack]}}]'
	assert_doctor 2 '/srv/spack belongs to uid 1000' 'checks: {installer: NAME}'
	set_policy "groups: [{name: all, ports: [{}], ucx: {libraries: [/srv/spack]}, checks: {installer: $CLUSTER_USER}}]"
	assert_doctor 0 "is tried as $CLUSTER_USER, and not as root"
	set_policy 'groups: [{name: all, ports: [{}], ucx: {libraries: [/srv/current]}}]'
	chmod g+w "$RECORDS"
	chown "$CLUSTER_USER" "$PLUGIN"
	assert_doctor 2 "-> chown -h root $PLUGIN" '-> chmod go-w /srv/ucx' "-> chmod go-w $RECORDS"
	assert_lacks "$output" 'is built for' "what was said of a plugin that a user can change"
}

test_each_mistake_comes_with_its_change() {
	start_cluster
	make_good_setup
	assert_doctor 0 'ok plugin' 'ok program' 'ok policy' 'ok folders' 'ok health' 'ok munge' 'ok controller'
	assert_lacks "$output" '->'
	assert_plugstack_is_followed
	assert_settings_are_judged
	assert_sites_choices_are_weighed
	assert_nhc_is_not_kept_waiting
	assert_owners_are_judged

	stop_cluster
	set_slurm MessageTimeout=1
	if is_run_with --auth-slurm; then
		assert_doctor 2 'ok munge' 'fail controller'
	else
		assert_doctor 2 'fail munge' 'fail controller'
	fi
}

# Sets $output to the lines that are no comments, and $comments to the rest.
ask_for_lines() {
	"$PROGRAM" doctor --slurm-conf >lines
	comments=$(grep '^#' lines)
	output=$(sed '/^#/d' lines | xargs)
}

test_the_lines_for_slurm_conf_keep_all_that_is_the_sites() {
	set_policy 'mode: observe' 'checks: {}'
	set_slurm PrologFlags= BatchStartTimeout= ProctrackType=proctrack/cgroup
	: >"$STACK"
	ask_for_lines
	assert_eq "$output" "PrologFlags=Alloc,DeferBatch BatchStartTimeout=30 HealthCheckProgram=$HOOKS/health \
HealthCheckInterval=300 HealthCheckNodeState=ANY,CYCLE PropagateResourceLimitsExcept=MEMLOCK"

	write_script /srv/nhc </dev/null
	rm -f /etc/nhc/nhc.conf
	echo 'Include site-%c.conf' >>"$CONF"
	printf '%s\n' '#PrologFlags=NoHold' " prologflags = \"contain,\\" 'X11" # ours' \
		HealthCheckProgram=/srv/nhc HealthCheckInterval=120 HealthCheckNodeState=ALLOC,CYCLE \
		PropagateResourceLimits=CORE,MEMLOCK,STACK BatchStartTimeout=100 >/etc/slurm/site-test.conf
	ask_for_lines
	assert_eq "$output" \
		'PrologFlags=Alloc,DeferBatch,Contain,X11 HealthCheckNodeState=ALLOC,CYCLE,IDLE PropagateResourceLimits=CORE,STACK'
	assert_contains "$comments" 'In place of the one at /etc/slurm/site-test.conf:2'
	assert_contains "$comments" 'In place of the one at /etc/slurm/site-test.conf:7'
	assert_contains "$comments" "-> /etc/nhc/nhc.conf: * || setsid --fork $HOOKS/health"

	cat lines >>"$CONF"
	mkdir -p /etc/nhc
	sed -n 's|^# -> /etc/nhc/nhc.conf: ||p' lines >/etc/nhc/nhc.conf
	ask_for_lines
	assert_eq "$output$comments" "# $CONF needs no change"
	rm /etc/nhc/nhc.conf
}

test_a_slurm_conf_that_does_not_load_is_told_in_slurms_words() {
	echo 'PrologFlag=Alloc' >>"$CONF"
	assert_doctor 3 'unrecognized key: PrologFlag' 'fatal: ' 'unknown slurm'
}

test_under_auth_slurm_only_a_users_pairs_misses_munge() {
	needs_slurm 23.11
	install -m 600 -o slurm "$CLUSTER/munge/key" /etc/slurm/slurm.key
	set_slurm AuthType=auth/slurm CredType=cred/slurm AuthInfo=use_client_ids MessageTimeout=1
	assert_doctor 2 'ok munge' "but for a user's own pairs" 'ok key'
	assert_lacks "$output" use_client_ids
}

test_what_gives_no_answer_is_unknown() {
	start_cluster
	make_good_setup
	mkfifo /srv/hung.conf
	set_slurm PlugStackConfig=/srv/hung.conf
	assert_doctor 3 'unknown plugstack gave no answer' 'ok folders' 'ok controller'
	assert_lacks "$output" 'ok policy' 'what was said of a policy that may not be the one in use'

	write_script /srv/hung <<<'exec sleep 600'
	echo "optional $PLUGIN program=/srv/hung" >"$STACK"
	assert_doctor 3 'unknown program /srv/hung --version gave no answer'
}

test_without_slurm_it_says_so_and_checks_our_files() {
	SLURM_CONF=/srv/absent.conf assert_doctor 3 'unknown slurm no Slurm is configured' 'ok program' 'ok policy'
	assert_lacks "$output" controller
}
