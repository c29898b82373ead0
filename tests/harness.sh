# shellcheck shell=bash
# A small harness for tests written as shell functions.
#
# A test file sources this, defines test_* functions and calls run_tests. Each
# test runs in a subshell under `set -eu -o pipefail`, so any failing command
# fails it. Its output is shown only when it fails. A file may also define:
#
#   before_each   runs first, in the test's own subshell
#   after_each    runs after every test, passed or not, and can fail it
#   on_failure    prints evidence, such as logs, after a failed test
#
# TEST_TMP is an empty directory of the test's own.

# Root refuses a policy that the group can write.
umask 022

fail() {
	printf 'failed: %s\n' "$*" >&2
	exit 1
}

# skip REASON: ends a test that can't run here. It counts as neither passed nor failed.
skip() {
	echo "$*" >"$TEST_TMP.skipped"
	exit 0
}

# assert_eq SEEN WANTED [WHAT]
assert_eq() {
	[[ $1 == "$2" ]] || fail "${3:-value} is '$1', want '$2'"
}

# assert_contains TEXT PART [WHAT]
assert_contains() {
	[[ $1 == *"$2"* ]] || fail "${3:-text} lacks '$2':"$'\n'"$1"
}

# assert_lacks TEXT PART [WHAT]
assert_lacks() {
	[[ $1 != *"$2"* ]] || fail "${3:-text} contains '$2':"$'\n'"$1"
}

# assert_matches TEXT EXTENDED_REGEX [WHAT]
assert_matches() {
	[[ $1 =~ $2 ]] || fail "${3:-text} does not match '$2':"$'\n'"$1"
}

# assert_fails COMMAND...: `set -e` ignores a plain `! COMMAND`.
assert_fails() {
	if "$@"; then
		fail "succeeded, want a failure: $*"
	fi
}

# capture COMMAND...: sets $output (both streams) and $status.
# shellcheck disable=SC2034
capture() {
	status=0
	output=$("$@" 2>&1) || status=$?
}

# srun says these if the step before it has not quite ended.
without_waits_for_steps() {
	sed -E '/^srun: (Step created for|Job [0-9]+ step creation (temporarily|still) disabled)/d'
}

# wait_until COMMAND...: polls until it succeeds, for at most WAIT_SECONDS.
wait_until() {
	local limit=${WAIT_SECONDS:-60}
	local deadline=$((SECONDS + limit))

	until "$@"; do
		((SECONDS < deadline)) || fail "still false after $limit s: $*"
		sleep "${WAIT_INTERVAL:-0.2}"
	done
}

# list_tests [FILTER]: the tests whose names contain FILTER, in file order.
list_tests() (
	shopt -s extdebug
	for name in $(compgen -A function test_); do
		[[ $name != *"${1:-}"* ]] || declare -F "$name"
	done | sort -k2,2n | cut -d' ' -f1
)

harness_run_strictly() (
	set -eEu -o pipefail
	shopt -s inherit_errexit
	trap 'echo "failed: ${BASH_SOURCE[0]}:$LINENO: $BASH_COMMAND" >&2' ERR
	for harness_step; do
		if declare -F "$harness_step" >/dev/null; then
			"$harness_step"
		fi
	done
)

# Bash turns `set -e` off inside a condition, even in a subshell that sets it
# again, so statuses are read from $? here and never tested directly.
harness_run_test() {
	local result cleanup

	export TEST_TMP=$2/$1
	mkdir "$TEST_TMP"
	harness_run_strictly before_each "$1"
	result=$?
	((result == 0)) || harness_run_strictly on_failure
	harness_run_strictly after_each
	cleanup=$?
	return $((result || cleanup))
}

# run_tests SUITE_NAME [FILTER]: fails if any test failed or there is none.
# Call it as a plain command, not inside `if` or before `||` (see above).
run_tests() (
	set +e
	harness_passed=0
	harness_failed=0
	harness_skipped=0
	harness_dir=$(mktemp -d) || exit
	chmod 755 "$harness_dir"
	trap 'rm -rf "$harness_dir"' EXIT

	(
		set -e
		false
		exit 0
	)
	harness_result=$?
	((harness_result != 0)) || fail "run_tests was called inside a condition, where no command can fail a test"

	for harness_test in $(list_tests "${2:-}"); do
		harness_run_test "$harness_test" "$harness_dir" >"$harness_dir/output" 2>&1 </dev/null
		harness_result=$?
		if ((harness_result == 0)) && [[ -e $harness_dir/$harness_test.skipped ]]; then
			harness_skipped=$((harness_skipped + 1))
			echo "skip ${harness_test#test_}: $(<"$harness_dir/$harness_test.skipped")"
		elif ((harness_result == 0)); then
			harness_passed=$((harness_passed + 1))
			echo "ok   ${harness_test#test_}"
		else
			harness_failed=$((harness_failed + 1))
			echo "FAIL ${harness_test#test_}"
			sed 's/^/     | /' "$harness_dir/output"
		fi
	done
	harness_summary="$1: $harness_passed passed, $harness_failed failed"
	((harness_skipped == 0)) || harness_summary+=", $harness_skipped skipped"
	echo "$harness_summary"
	((harness_failed == 0 && harness_passed + harness_skipped > 0))
)
