# shellcheck shell=bash
# What reaches slurmd's log and syslog.

. tests/slurm/jobs.sh

# Each of two jobs at once says 400 lines in pieces that end anywhere, and then one of 2,000 words with no end.
test_no_line_is_split_within_a_word() {
	local words

	words=$(printf ' word%.0s' {1..55})
	for _ in {1..400}; do echo "begin$words end"; done >"$CLUSTER/text"
	printf 'long %.0s' {1..2000} >>"$CLUSTER/text"
	write_script "$PROGRAM" <<-EOF
		[[ \$1 == prolog ]] || exit 0
		touch $CLUSTER/started.\$SLURM_JOB_ID
		until [[ -e $CLUSTER/started.101 && -e $CLUSTER/started.102 ]]; do sleep 0.05; done
		dd status=none bs=97 if=$CLUSTER/text >&2
	EOF
	start_cluster
	submit true -w n1 --array=1-2 >/dev/null
	wait_until queue_is_empty
	assert_eq "$(logged_by n1 | grep -cx "begin$words end")" 800 'the whole lines'
	assert_eq "$(logged_by n1 | grep -vx -e "begin$words end" -e '.* left no result, .*' | tr -s ' ' '\n' | uniq -c | xargs)" '4000 long' 'the rest'
}

test_the_argument_verbose_shows_what_children_say() {
	cc -shared -fPIC -o /srv/chatter.so -xc - <<-'EOF'
		#define _GNU_SOURCE
		#include <stdio.h>
		#include <sys/syscall.h>
		#include <unistd.h>
		void _exit(int status)
		{
			dprintf(2, "a library speaks\n");
			for (;;)
				syscall(SYS_exit_group, status);
		}
	EOF
	before_each_check <<<'export LD_PRELOAD=/srv/chatter.so'
	start_cluster
	run_step -w n1 true
	assert_eq "$(logged_by n1)" ''
	sed -i 's/$/ verbose/' /etc/slurm/plugstack.conf
	run_step -w n2 true
	assert_contains "$(logged_by n2)" 'a library speaks'
	assert_lacks "$(<"$CLUSTER/n2.log")" 'fabric-check: fabric-check'
}

test_a_hook_whose_program_cannot_start_says_so_in_syslog() {
	write_script /srv/logger <<<"echo \"\$*\" >>$CLUSTER/syslog"
	write_script "$PROGRAM" <<<'exit 127'
	unshare --mount sh -c 'mount --bind /srv/logger /usr/bin/logger && /usr/local/libexec/fabric-check/health'
	assert_contains "$(<"$CLUSTER/syslog")" '-t fabric-check -p daemon.err health checked nothing: the program, or a library'
}
