# shellcheck shell=bash
# Runs `fabric-check check` on the tree in $root, under $policy. The caller sets $program.
# shellcheck disable=SC2034,SC2154

# shellcheck source=tests/harness.sh
source "$repository/tests/harness.sh"
# shellcheck source=tests/fake-sysfs.sh
source "$repository/tests/fake-sysfs.sh"

# write_policy GROUP_KEYS [LINE]...: one group, then more lines at the top level.
write_policy() {
	printf '%s\n' 'version: 1' "groups: [{name: all, $1}]" "${@:2}" >"$policy"
}

# check [OPTION]...: sets $output and $status.
check() {
	capture timeout 60 "$program" check --policy "$policy" --sysroot "$root" --node cn007 "$@"
}

# json FILTER: of the last check's output.
json() {
	jq -cr "$1" <<<"$output"
}

# assert_verdict VERDICT 'CODE PORT, ...' [OPTION]...: checks, and compares the status too.
assert_verdict() {
	local -A statuses=([pass]=0 [warn]=1 [fail]=2 [unknown]=3)

	check --json "${@:3}"
	assert_eq "$(json '[.findings[] | [.code, .port // empty] | join(" ")] | join(", ")')" "$2" findings
	assert_eq "$(json .verdict)" "$1" verdict
	assert_eq "$status" "${statuses[$1]}" status
}

assert_devices() {
	assert_eq "$(json .env.UCX_NET_DEVICES)" "$1" UCX_NET_DEVICES
}

# assert_env NAME=VALUE...: of the last check. A variable that is not set reads null.
assert_env() {
	local setting

	for setting; do
		assert_eq "$(json ".env.${setting%%=*}")" "${setting#*=}" "${setting%%=*}"
	done
}
