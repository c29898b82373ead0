# shellcheck shell=bash
# For the scripts that `natively` starts.

# They rewrite /etc, /sys and /usr/local.
if (($$ != 1)) || [[ ! -d /opt/stage ]]; then
	echo "${0##*/}: use contrib/bench/run ${0##*/}" >&2
	exit 2
fi

source contrib/bench/common.sh
source tests/fake-sysfs.sh

TOOLS=/usr/local/bench
cp -r /opt/stage/usr/local/. /usr/local
mkdir "$TOOLS"
cp build/bench/{stopwatch,*.so} "$TOOLS"
mount -t tmpfs -o mode=755 tmpfs /sys/class

# use_adapters ROOT: a made-up tree becomes the live node's, so that a check needs no --sysroot and opens devices.
use_adapters() {
	ln -sfn "$1/sys/class/infiniband" /sys/class/infiniband
}

# timed_prolog WAIT_MS NODE JOB_NODES NODE_COUNT: against the verbs double.
# Prints the microseconds, the devices opened, the bytes moved and the waits.
timed_prolog() {
	local cost

	cost=$(SLURM_JOB_ID=9 SLURMD_NODENAME=$2 SLURM_NODELIST=$3 SLURM_JOB_NUM_NODES=$4 BENCH_WAIT_MS=$1 \
		"$TOOLS/stopwatch" "LD_PRELOAD=$TOOLS/waiting_adapters.so" /usr/local/bin/fabric-check prolog 2>/tmp/log)
	grep -qs 'FABRIC_CHECK_VERDICT=pass' "/run/fabric-check/$2.9.result" || die "$2 did not pass: $(</tmp/log)"
	! grep -q '^fabric-check' /tmp/log || die "$2 logged: $(</tmp/log)"
	echo "${cost% *} $(</tmp/log)"
}
