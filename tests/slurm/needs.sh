# shellcheck shell=bash
# What this root and this run's setup offer. A test that needs more says so first, and is skipped with the reason.

has_program() {
	type -P "$1" >/dev/null
}

slurm_is_at_least() {
	printf '%s\n' "$1" "$(slurmd -V | sed 's/.* //')" | sort --version-sort --check=quiet
}

# PluginDir's default, which is compiled in.
slurm_plugin_folder() {
	local folder

	while read -r folder; do
		[[ ! -f $folder/sched_backfill.so ]] || echo "$folder"
	done < <(grep -aoE '/[-+./_[:alnum:]]+' "$(gcc -print-file-name=libslurm.so)" | sort -u)
}

has_slurm_plugin() {
	[[ -f $(slurm_plugin_folder)/$1.so ]]
}

# is_run_with --auth-slurm|--stepmgr
is_run_with() {
	[[ ${SETUP:-} == *"$1"* ]]
}

needs_slurm() {
	slurm_is_at_least "$1" || skip "needs Slurm $1"
}

needs_programs() {
	local name

	for name; do
		has_program "$name" || skip "needs $name"
	done
}

needs_slurm_plugin() {
	has_slurm_plugin "$1" || skip "needs Slurm's $1.so"
}

# skip_with --auth-slurm|--stepmgr REASON
skip_with() {
	! is_run_with "$1" || skip "with $1, $2"
}

needs_srun_to_be_cancelled() {
	skip_with --stepmgr 'we cancel no srun or salloc, as it would hang'
}
