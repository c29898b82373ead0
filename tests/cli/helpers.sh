# shellcheck shell=bash
# Runs `fabric-check check` on the tree in $root, under $policy. The caller sets $program.
# shellcheck disable=SC2031,SC2034,SC2154

# shellcheck source=tests/harness.sh
source "$repository/tests/harness.sh"
# shellcheck source=tests/fake-sysfs.sh
source "$repository/tests/fake-sysfs.sh"

# See quick-jq in tests.mk.
[[ ! -x $repository/build/tools/jq/bin/jq ]] || PATH=$repository/build/tools/jq/bin:$PATH

# write_policy GROUP_KEYS [LINE]...: one group, then more lines at the top level.
write_policy() {
	printf '%s\n' 'version: 1' "groups: [{name: all, $1}]" "${@:2}" >"$policy"
}

# Sets $examples. Root would refuse the policies in a checkout that belongs to a user.
copy_examples() {
	examples=$TEST_TMP/examples
	install -D -m 644 -t "$examples" "$repository"/etc/*.yaml
}

# check [OPTION]...: sets $output and $status.
check() {
	capture timeout 60 "$program" check --policy "$policy" --sysroot "$root" --node cn007 "$@"
}

# json FILTER: of the last check's output.
json() {
	jq -cr "$1" <<<"$output"
}

CODES='[.verdict, ([.findings[] | [.code, .severity]] | sort)]'

# assert_verdict VERDICT 'CODE PORT, ...' [OPTION]...: checks, and compares the status too.
assert_verdict() {
	local -A statuses=([pass]=0 [warn]=1 [fail]=2 [unknown]=3)
	local anonymized='' seen

	check --json "${@:3}"
	[[ $* == *--sysroot* ]] || check_captures "${@:3}"
	# One jq for both reports, as it takes longer to start than a check does to run.
	mapfile -t seen < <(jq -cr '([.findings[] | [.code, .port // empty] | join(" ")] | join(", ")), .verdict,'"$CODES" \
		<<<"$output$anonymized")
	assert_eq "${seen[0]}" "$2" findings
	assert_eq "${seen[1]}" "$1" verdict
	assert_eq "$status" "${statuses[$1]}" status
	[[ -z $anonymized ]] || assert_eq "${seen[5]}" "${seen[2]}" 'the judgement of its anonymized capture'
}

# Follows every verdict on a tree, so a file that a check reads and a capture lacks fails that check's own test.
# Sets $anonymized to the report on an anonymized capture, for the caller to compare by $CODES.
check_captures() {
	local archive of_tree=$output output status no_mode='"mode": *null'

	[[ -d $root && -z $(find "$root" -type p) ]] || return 0
	archive=$TEST_TMP.capture
	"$program" capture --sysroot "$root" --node cn007 --output - >"$archive"
	check --json "$@" --sysroot "$archive"
	assert_eq "$output" "$of_tree" 'the judgement of its capture'
	if [[ ! $output =~ $no_mode ]]; then
		"$program" capture --sysroot "$root" --node cn007 --anonymize --policy "$policy" --output - >"$archive"
		check --json "$@" --sysroot "$archive"
		anonymized=${output:-nothing}
	fi
	rm "$archive"
}

assert_capture_agrees() {
	local anonymized=''

	check_captures
	[[ -z $anonymized ]] ||
		assert_eq "$(output=$anonymized json "$CODES")" "$(json "$CODES")" 'the judgement of its anonymized capture'
}

# init_policy [OPTION]...: writes $policy, and sets $remarks to what was said on standard error.
init_policy() {
	remarks=$("$program" policy init "$@" 2>&1 >"$policy")
}

# assert_change_fails FILE CONTENT FINDINGS: FILE is below class/infiniband, and is put back afterwards.
assert_change_fails() {
	local file=$root/sys/class/infiniband/$1

	mv "$file" "$TEST_TMP/original"
	fake_write "$file" "$2"
	assert_verdict fail "$3"
	mv "$TEST_TMP/original" "$file"
}

# assert_own_policy_holds PORT [OTHER_FIRMWARE [FINDINGS]]: the tree passes under what policy init writes for it,
# until PORT or its firmware is changed.
assert_own_policy_holds() {
	local folder=${1%:*}/ports/${1#*:}

	init_policy --sysroot "$root"
	assert_eq "$remarks" '' remarks
	assert_verdict pass ''
	assert_change_fails "$folder/state" '1: DOWN' "port-down $1"
	assert_change_fails "$folder/rate" '10 Gb/sec (4X SDR)' "port-rate $1"
	[[ -z ${2:-} ]] || assert_change_fails "${1%:*}/fw_ver" "$2" "${3:-firmware $1}"
	rm -r "$root/sys/class/infiniband/$folder"
	assert_verdict fail port-missing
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
