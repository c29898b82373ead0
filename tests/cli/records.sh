# shellcheck shell=bash
# Writes records to $records, for the commands that read them. The caller sets $program and $repository.
# shellcheck disable=SC2016,SC2031,SC2034,SC2154

# shellcheck source=tests/harness.sh
source "$repository/tests/harness.sh"

export TZ=UTC
MARCH_1=1772323200

# As JSON has it, and as every output must show it.
NASTY='<script>alert(1)</script><img src=x>\"'\''&amp;\\ %s\n\u001b[2J\u009b'
NASTY_SHOWN='<script>alert(1)</script><img src=x>"'\''&amp;\ %s??[2J??'

before_each() {
	cd "$TEST_TMP" || return
	records=$TEST_TMP/records.jsonl
	: >"$records"
}

# record MINUTE NODE EVENT VERDICT [MEMBER]...: the minute counts from 2026-03-01 00:00.
record() {
	local IFS=, more=("" "${@:5}")

	printf '{"format":1,"time":%d,"node":"%s","event":"%s","verdict":"%s"%s}\n' \
		$((MARCH_1 + 60 * ($1))) "$2" "$3" "$4" "${more[*]}" >>"$records"
}

# finding CODE [SEVERITY [MORE]]
finding() {
	printf '"findings":[{"code":"%s","severity":"%s","port":"mlx5_0:1","message":"mlx5_0:1 is bad"%s}]' \
		"$1" "${2:-fail}" "${3:+,$3}"
}

# port FIRMWARE [GBPS [BOARD]]
port() {
	printf '"ports":[{"port":"mlx5_0:1","board_id":"%s"%s%s}]' "${3:-MT_1}" "${1:+,\"firmware\":\"$1\"}" \
		"${2:+,\"kbps\":${2:-}000000}"
}

# cables END...: a port for each, from mlx5_0:1 on. An end is SWITCH[/ID[/PORT]].
cables() {
	local end name id port rail=0 list=

	for end; do
		IFS=/ read -r name id port <<<"$end"
		list+=",{\"port\":\"mlx5_$((rail++)):1\",\"switch\":\"$name\",\"switch_id\":\"$id\",\"switch_port\":\"$port\"}"
	done
	printf '"ports":[%s]' "${list#,}"
}

# drain MINUTE NODE CODE JOB [MEMBER]...
drain() {
	record "$1" "$2" prolog fail "\"job\":$4" '"drained":true,"job_stopped":true' "$(finding "$3")" "${@:5}"
}

# Every text of a node's records is $NASTY, and the node is in every part of a report.
write_nasty_records() {
	local minute peer text="\"$NASTY\""

	for minute in 0 1; do
		record $minute "$NASTY" prolog fail '"drained":true' "\"ofed\":\"$minute$NASTY\"" \
			"\"findings\":[{\"code\":$text,\"severity\":$text,\"port\":$text,\"message\":$text}]" \
			"\"ports\":[{\"port\":$text,\"board_id\":$text,\"firmware\":\"$minute$NASTY\",\"kbps\":1000}]"
	done
	for peer in n1 n2; do
		record 0 $peer prolog pass "\"ports\":[{\"port\":$text,\"board_id\":$text,\"firmware\":\"2\",\"kbps\":9000}]"
	done
}

# nasty_cable SWITCH_ID SWITCH_PORT
nasty_cable() {
	printf '"ports":[{"port":"mlx5_0:1","interface":"$(id)","switch":"%s","switch_id":"%s","switch_port":"%s"}]' "$NASTY" "$@"
}

# fake_fleet NODES ROUNDS [NODES_ON_A_LEAF]
fake_fleet() {
	awk -v nodes="$1" -v rounds="$2" -v leaf="${3:-0}" -f "$repository/tests/fake-fleet.awk" >"$records"
}

# run COMMAND [OPTION]...: on $records. It must succeed. Sets $output.
run() {
	capture timeout 120 "$program" "$1" --records "$records" "${@:2}"
	assert_eq "$status" 0 "it printed '$output' and its status"
}

# assert_refused PART ARGUMENT...
assert_refused() {
	capture "$program" "${@:2}"
	assert_eq "$status" 3 status
	assert_contains "$output" "$1"
}

# assert_json FILTER WANTED: of $output.
assert_json() {
	assert_eq "$(jq -cr "$1" <<<"$output")" "$2" "$1"
}

assert_printable() {
	assert_eq "$(LC_ALL=C tr -d '\n -~' <<<"$output" | wc -c)" 0 'the number of unprintable bytes'
}
