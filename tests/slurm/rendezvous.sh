# shellcheck shell=bash
# For tests of the full check and the link test. Without plug_in_adapters a node has no rails: the nodes meet, but test no pair.

. tests/slurm/jobs.sh

# shellcheck disable=SC2034
LEVEL=$(show FABRIC_CHECK_LEVEL FABRIC_CHECK_VERDICT)
SUMMARY='full check: 0 pairs tested'
TOOLS=/opt/build/slurm-tests

# set_full_policy CHECKS [LINE...]: the deadline is longer than a test waits, so a test fails if it is waited out.
set_full_policy() {
	set_policy "checks: {deadline: {quick: 30s, full: 300s}${1:+, $1}}" "${@:2}"
}

# set_link_policy MEET [LINE...]
set_link_policy() {
	set_policy "checks: {deadline: {quick: 30s, full: 120s, meet: $1}, boot_grace: 0s}" "${@:2}"
}

# Those whose records show that they have passed with a partner.
link_tested_nodes() {
	local node

	for node in "${NODES[@]}"; do
		[[ $(records_of "$node" prolog) != *'"proved":true'* ]] || echo "$node"
	done | xargs
}

# Lets a test hold one node's prolog back (delay_node), kill it (kill_prolog), or give it its own policy.
steer_checks() {
	before_each_check <<-EOF
		own=$CLUSTER/\$SLURMD_NODENAME
		while [[ -e \$own/delayed ]]; do sleep 0.1; done
		if [[ -e \$own/doomed ]]; then
			(while [[ -e \$own/doomed ]]; do sleep 0.1; done; kill -KILL \$\$) >/dev/null 2>&1 &
		fi
		[[ ! -e \$own/policy.yaml ]] || set -- prolog --policy \$own/policy.yaml --sysroot /srv/sysroot
	EOF
}

# Each prolog takes its node's fake tree for the live /sys, and the verbs double for libibverbs.
plug_in_adapters() {
	before_each_check <<-EOF
		while [[ -e $CLUSTER/\$SLURMD_NODENAME/delayed ]]; do sleep 0.1; done
		export DROPS_FROM_BYTES=\$(cat $CLUSTER/\$SLURMD_NODENAME/drops 2>/dev/null)
		exec unshare --mount sh -c 'mount --bind /srv/sysroot/sys /sys &&
			if [ -e $CLUSTER/\$SLURMD_NODENAME/off ]; then
				cp -a /etc /run/etc.\$\$ && touch /run/etc.\$\$/fabric-check.off && mount --bind /run/etc.\$\$ /etc
			fi &&
			LD_PRELOAD=$TOOLS/adapter.so exec $PROGRAM.real prolog --policy $POLICY'
	EOF
}

# drop_what_is_sent NODE BYTES: from that size on; nothing, if it is empty.
drop_what_is_sent() {
	echo "$2" >"$CLUSTER/$1/drops"
}

delay_node() {
	touch "$CLUSTER/$1/delayed"
}

release_node() {
	rm "$CLUSTER/$1/delayed"
}

# Before the job starts.
doom_prolog() {
	touch "$CLUSTER/$1/doomed"
}

kill_prolog() {
	rm "$CLUSTER/$1/doomed"
}

# connections_are PORT COUNT: established ones, at the listening end.
connections_are() {
	(($(awk -v port="$(printf :%04X "$1")" '$2 ~ port && $4 == "01"' /proc/net/tcp* | wc -l) == $2))
}

# assert_only_summary JOB: it ran, and all that we told it was the summary.
assert_only_summary() {
	wait_for_job "$1" COMPLETED
	output=$(without_waits_for_steps <"$1.out")
	assert_matches "$(our_lines)" "^[a-z: ]*fabric-check: $SUMMARY\$"
}
