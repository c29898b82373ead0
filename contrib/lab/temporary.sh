# shellcheck shell=bash
# For scripts that need the lab only while they run.

top=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")

lab() {
	"$top/contrib/lab/lab" "$@"
}

need_product() {
	if [[ ! -f $top/build/fabric-check || ! -f $top/build/fabric_check.so ]]; then
		echo "${0##*/}: fabric-check is not built; run make first" >&2
		exit 1
	fi
}

# The trap comes second, so that a lab which was already running is left alone.
# LAB_OWNER covers the gap, and signals that cannot be trapped.
start_temporary_lab() {
	need_product
	LAB_OWNER=$$ lab up || exit
	trap 'lab down' EXIT
}
