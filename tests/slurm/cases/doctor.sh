# shellcheck shell=bash disable=SC2154 # capture sets $status
# `doctor`, on good setups and bad ones. It reads the files anew, so one cluster serves for all.

. tests/slurm/jobs.sh

PLUGIN=/usr/local/lib/slurm/fabric_check.so
HOOKS=/usr/local/libexec/fabric-check
CONF=/etc/slurm/slurm.conf
STACK=/etc/slurm/plugstack.conf

make_good_setup() {
	cp /mnt/tests/slurm/slurm.conf "$CONF"
	set_slurm "HealthCheckProgram=$HOOKS/health" HealthCheckInterval=300 PropagateResourceLimitsExcept=MEMLOCK
	echo "required $PLUGIN" >"$STACK"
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
	printf '%s\n' "# required $PLUGIN" 'include top.conf.absent' 'include more/*.conf' >/srv/stack/top.conf
	printf '\n%s\n' 'optional fabric_check.so polcy=x # why not' >/srv/stack/more/ours.conf
	set_slurm PlugStackConfig=/srv/stack/top.conf "PluginDir=$(echo /usr/lib/*/slurm-wlm):/srv/plugins"
	assert_doctor 1 'ok plugin /srv/plugins/fabric_check.so, from /srv/stack/more/ours.conf:2,' \
		'-> /srv/stack/more/ours.conf:2: required /srv/plugins/fabric_check.so polcy=x' 'remove polcy=x'

	echo "include $STACK" >"$STACK"
	assert_doctor 2 'fail plugin is not in' "-> $STACK: required $PLUGIN"
	echo 'required fabric_check.so' >"$STACK"
	assert_doctor 2 'fail plugin fabric_check.so is not in PluginDir'
	cc -shared -fPIC -o /srv/plugins/fabric_check.so -xc - <<<'const unsigned plugin_version = 0x150800;'
	echo 'required /srv/plugins/fabric_check.so program=/usr/bin/true policy=/srv/absent' >"$STACK"
	assert_doctor 2 'is built for Slurm 21.08, want 2' 'fail program /usr/bin/true' \
		'fail policy /srv/absent: No such file'
}

assert_settings_are_judged() {
	set_slurm PrologFlags= PrologEpilogTimeout=70 HealthCheckProgram= HealthCheckInterval= \
		PropagateResourceLimitsExcept=CORE
	assert_doctor 1 'lacks Alloc' "-> $CONF: PrologFlags=Alloc,DeferBatch"$'\n' 'Timeout=115' \
		"-> $CONF: HealthCheckProgram=$HOOKS/health" HealthCheckInterval=300 Except=CORE,MEMLOCK
	set_slurm PrologFlags=Contain PrologEpilogTimeout=10 HealthCheckNodeState=ALLOC
	assert_doctor 2 'lacks DeferBatch' PrologFlags=Alloc,DeferBatch,Contain 'fail timeouts' NodeState=ANY
	set_slurm PrologFlags=Alloc,DeferBatch,Serial PropagateResourceLimitsExcept=
	set_policy 'checks: {deadline: {quick: 30s, ucx: 30s}}'
	assert_doctor 1 'has Serial' 'kills a health check after 60 s' Except=MEMLOCK
	set_slurm PrologFlags=Alloc,DeferBatch,Serial HealthCheckProgram= PrologEpilogTimeout=68
	set_policy 'checks: {allow: [quick]}' 'drain: {resume: never}'
	assert_doctor 0 'resumes no node' 'is 68 s, and the policy needs 68'
	cp "$POLICY" /srv/policy.yaml
	echo "required $PLUGIN policy=/srv/policy.yaml" >"$STACK"
	assert_doctor 1 "$HOOKS/health --policy /srv/policy.yaml"
	echo 'version: [' >"$POLICY"
	assert_doctor 2 "fail policy $POLICY:" 'unknown timeouts'
	if slurm_is_at_least 24.05; then
		set_slurm PrologFlags=Alloc,DeferBatch,RunInJob "Prolog=$HOOKS/prolog"
		assert_doctor 2 'ok flags Prolog calls' "-> $CONF: Epilog=$HOOKS/epilog"
	fi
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
	assert_nhc_is_not_kept_waiting
	assert_owners_are_judged

	stop_cluster
	set_slurm MessageTimeout=1
	assert_doctor 2 'fail munge' 'fail controller'
}

test_what_gives_no_answer_is_unknown() {
	start_cluster
	make_good_setup
	mkfifo /srv/hung.conf
	set_slurm PlugStackConfig=/srv/hung.conf
	assert_doctor 3 'unknown plugstack gave no answer' 'ok folders' 'ok controller'
	assert_lacks "$output" 'ok policy' 'what was said of a policy that may not be the one in use'

	write_script /srv/hung <<<'exec sleep 600'
	echo "required $PLUGIN program=/srv/hung" >"$STACK"
	assert_doctor 3 'unknown program /srv/hung --version gave no answer'
}

test_without_slurm_it_says_so_and_checks_our_files() {
	SLURM_CONF=/srv/absent.conf assert_doctor 3 'unknown slurm no Slurm is configured' 'ok program' 'ok policy'
	assert_lacks "$output" controller
}
