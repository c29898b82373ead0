# shellcheck shell=bash disable=SC2016,SC2154
# The main job, from each way to install. The lab's own installation is put aside meanwhile.

SHARED=$top/build/lab/shared/package
ASIDE="/usr/local/bin/fabric-check /usr/local/lib/slurm /usr/local/libexec/fabric-check /var/lib/fabric-check
	/etc/slurm/plugstack.conf"

before_each() {
	mkdir "$SHARED"
	lab on all "for path in ${ASIDE//$'\n'/}; do [[ ! -e \$path ]] || mv \$path \$path.aside; done
		cp /etc/slurm/slurm.conf /run/lab/
		echo 'include /etc/slurm/plugstack.conf.d/*.conf' >/etc/slurm/plugstack.conf"
}

after_each() {
	rm -rf "$SHARED"
	lab on all "set -e; rm -rf /etc/slurm/plugstack.conf.d/fabric-check.conf /opt/fabric-check
		[[ ! -e /usr/bin/fabric-check ]] || dpkg --purge fabric-check
		for path in ${ASIDE//$'\n'/}; do rm -rf \$path; [[ ! -e \$path.aside ]] || mv \$path.aside \$path; done
		mv /run/lab/slurm.conf /etc/slurm/"
	restart_nodes
	lab reset
	lab user 'rm -f ./*'
}

restart_nodes() {
	lab on nodes 'source /lab/guest/node.sh; restart_slurmd'
}

# The daemons never read our lines for slurm.conf: a health check could drain the broken node before the job does.
assert_doctor_is_content() { # PREFIX
	capture lab on n3 "$1/bin/fabric-check doctor --slurm-conf >/run/lab/lines; cat /run/lab/lines >>/etc/slurm/slurm.conf
		$1/bin/fabric-check doctor; status=\$?
		cp /run/lab/slurm.conf /etc/slurm/; exit \$status"
	assert_eq "$status" 0 "doctor's status, after: $output"
	assert_contains "$output" "$1/lib/slurm/fabric_check.so, from /etc/slurm/plugstack.conf.d/fabric-check.conf"
	assert_contains "$output" "$1/bin/fabric-check is fabric-check"
	assert_contains "$output" "calls fabric-check, in $1/libexec/fabric-check/health"
}

assert_main_job_runs_from() { # PREFIX
	local job

	lab on all "cp $1/share/fabric-check/plugstack.conf /etc/slurm/plugstack.conf.d/fabric-check.conf"
	restart_nodes
	lab break n1 port-down
	job=$(submit -N2 'echo on $SLURM_NODELIST; srun --mpi=pmix sh -c "printenv UCX_NET_DEVICES; exec pingpong"')
	assert_doctor_is_content "$1"
	await_completion "$job"

	output=$(lab user cat output)
	assert_matches "$(grep '^on ' <<<"$output")" '^on n\[[2-4][-,][2-4]\]$' "the nodes of the one run"
	assert_line "$output" rxe0:1,rxe1:1
	assert_line "$output" "1048576 ok"
	assert_eq "$(job_field "$job" Restarts)" 1 "the job's restart count"
	assert_drained n1 "^fabric: port-down rxe0:1 .* \(job $job\)$"
}

test_the_main_job_runs_from_the_deb() {
	make -s -C "$top" deb
	cp "$top"/build/packages/fabric-check_*.deb "$SHARED/"
	lab on all 'dpkg -i /lab/package/*.deb'
	rm "$SHARED"/*
	assert_main_job_runs_from /usr
}

# Compiling is too slow under emulation, so the clone comes compiled. The guests have no make of their own.
# One installs, and the others get a copy, as from a node image.
test_the_main_job_runs_from_make_install_in_a_clone_that_is_gone() {
	make -s -C "$top" build/packages/clone.built
	cp -a "$top/build/packages/clone" "$(command -v make)" "$SHARED/"
	lab on n3 'umask 077; /lab/package/make -s -C /lab/package/clone install PREFIX=/opt/fabric-check &&
		tar -cf /lab/package/installed.tar -C /opt fabric-check'
	lab on all '[[ -d /opt/fabric-check ]] || tar -xpf /lab/package/installed.tar -C /opt'
	rm -rf "${SHARED:?}"/*
	assert_main_job_runs_from /opt/fabric-check
}
