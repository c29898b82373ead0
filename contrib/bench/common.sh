# shellcheck shell=bash
# What the benchmarks share. A file of runs has one line for each, with its figures between spaces.

export LC_ALL=C
# shellcheck disable=SC2034
missed=0

die() {
	echo "bench: $*" >&2
	exit 2
}

# median FILE [COLUMN]
median() {
	cut -d' ' -f"${2:-1}" "$1" | sort -n | awk '{value[NR] = $1} END {print value[int((NR + 1) / 2)]}'
}

# judge TITLE NUMERATOR DENOMINATOR [most|least TARGET]: prints the ratio, and sets $missed if it is off its target.
# shellcheck disable=SC2034
judge() {
	awk -v title="$1" -v top="$2" -v bottom="$3" -v side="${4:-}" -v target="${5:-}" 'BEGIN {
		seen = top / bottom
		missed = side == "most" ? seen > target : side == "least" && seen < target
		printf "%-62s %7.2f", title, seen
		print side ? "   at " side " " target ": " (missed ? "MISSED" : "met") : ""
		exit missed
	}' || missed=1
}

# show_ms TITLE MICROSECONDS
show_ms() {
	judge "$1, ms" "$2" 1000
}
