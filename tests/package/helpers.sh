# shellcheck shell=bash disable=SC2034
# What the suites share. Each is run as `tests/package/SUITE BUILD [FILTER]`, after `make check-package-SUITE`.

build=$(realpath -e "${1:?usage: $0 BUILD [FILTER]}") || exit
repository=$(realpath "$(dirname "$0")/../..")
packages=$build/packages
program=$build/fabric-check
# shellcheck source=tests/harness.sh
source "$repository/tests/harness.sh"
unset MAKEFLAGS MAKELEVEL BUILD SLURM_CONF FABRIC_CHECK_FORCE_REMOVE

# From the program's sources, and so apart from the --help that the man page and the completion read.
command_names() {
	grep -oP '^\s+\{"\K[a-z ]+(?=", command_)' "$repository/admin/command_table.h"
}

option_names() {
	grep -oP '\[OPTION_\w+\] = \{"\K[a-z-]+' "$repository/admin/cli/options.c" | sed 's/^/--/'
}

# Sets $release, as in 24.11, and $earlier and $later, which are other releases.
find_slurm_releases() {
	release=$(dpkg-query -W -f '${Version}' libslurm-dev | cut -d. -f1,2)
	earlier=$((${release%.*} - 1)).11
	later=${release%.*}.11
	[[ $later != "$release" ]] || later=$((${release%.*} + 1)).05
}

# The libraries that the program names, whether it links them or loads them on demand.
libraries_named_in() { # PROGRAM
	strings "$1" | grep -xE 'lib[a-z0-9-]+\.so\.[0-9]+' | sort -u
}

is_middleware() { # LIBRARY
	[[ $1 =~ ^lib(uc[pts]|dat2|psm2|fabric)\. ]]
}

# Sets $root to a folder with just what a package's scripts need, into which dpkg and rpm chroot to run them.
make_root() {
	local tools file

	root=$TEST_TMP/root
	mkdir -p "$root"/{dev,tmp,usr/bin,etc/slurm/plugstack.conf.d}
	ln -s usr/bin "$root/bin"
	: >"$root/dev/null"
	tools=(/bin/{sh,cat,dirname,grep,rm,rmdir,sed,sort})
	for file in "${tools[@]}" $(ldd "${tools[@]}" | grep -oP '\s\K/\S+' | sort -u); do
		install -D "$file" "$root$file"
	done
	echo 'include /etc/slurm/plugstack.conf.d/*.conf' >"$root/etc/slurm/plugstack.conf"
}

as_root() {
	if ((EUID == 0)); then "$@"; else PATH=$PATH:/usr/sbin unshare --map-root-user "$@"; fi
}

listing() { # FOLDER
	(cd "$1" && find . -type f -exec md5sum {} + | sort -k2)
}

add_policy_and_records() {
	mkdir -p "$root"/{etc,var/lib}/fabric-check
	echo 'mode: enforce' >"$root/etc/fabric-check/policy.yaml"
	echo '{"format":1}' | tee "$root"/var/lib/fabric-check/cn1.{events.jsonl,routine.jsonl.1} >/dev/null
	mkdir -p "$root/var/lib/fabric-check/cn1.excluded"
	touch "$root"/var/lib/fabric-check/{sweep.json,cn1.{last-good.yaml,cables.json,probes.passed,excluded/7}}
}

site_files() {
	listing "$root/etc"
	listing "$root/var/lib/fabric-check"
}

# As a site has it that kept the line of 0.1.0, without whose plugin Slurm stops.
switch_on() { # PREFIX
	sed 's/^optional/required/' "$root$1/share/fabric-check/plugstack.conf" >"$root/etc/slurm/plugstack.conf.d/fabric-check.conf"
}

# assert_names_own_files PREFIX: each path in the lines for Slurm, the scripts and the program is installed in $root.
assert_names_own_files() {
	local paths path

	paths=$(grep -hoP '[ =]\K/\S+' "$root$1"/share/fabric-check/plugstack.conf)
	assert_eq "$(wc -l <<<"$paths")" 1 "the number of paths in: $paths"
	for path in $paths; do
		[[ $path == "$1"/* && -f $root$path ]] || fail "$path is named, but not installed"
	done
	for path in prolog epilog health; do
		grep -qxF "$1/bin/fabric-check $path \"\$@\"" "$root$1/libexec/fabric-check/$path"
	done
	grep -qF "$1/libexec/fabric-check/unchecked --post" "$root$1/libexec/fabric-check/health"
	test -x "$root$1/libexec/fabric-check/unchecked"
	grep -qxF "ExecStart=$1/bin/fabric-check watch" "$root$1/lib/systemd/system/fabric-check-watch.service"
	test -f "$root$1/lib/systemd/system/fabric-check-metrics.timer"
	grep -q "^ExecStart=$1/bin/fabric-check sweep " "$root$1/lib/systemd/system/fabric-check-sweep.service"
	assert_eq "$(find "$root" -path '*.wants/fabric-check*')" '' 'the units that are enabled'
	grep -qF "$1/libexec/fabric-check/health" "$root$1/bin/fabric-check"
	path=$(grep '\.so$' <<<"$paths")
	grep -qF "$1/bin/fabric-check" "$root$path"
	grep -qF "$1/bin/fabric-check" "$root${path%.so}_prolog.so"
	grep -qx "optional $path" "$root$1/share/fabric-check/plugstack.conf"
	grep -qF "optional $path" "$root$1/bin/fabric-check"
	assert_contains "$(zcat -f "$root$1"/share/man/man8/* | sed 's/\\-/-/g')" "optional $path" "the man page"
}
