/* Our own files: are they there, safe, and do they load? One that is not safe is never loaded or run. */
#include <dlfcn.h>
#include <errno.h>
#include <slurm/slurm_version.h>
#include <stdio.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "admin/doctor/doctor.h"
#include "probe/trust.h"
#include "probe/ucx/session.h"
#include "record/journal.h"
#include "util/array.h"
#include "util/child.h"
#include "util/clock.h"
#include "util/contract.h"

#define REBUILD "make clean install, with this Slurm's headers"

static bool note_untrusted(const struct doctor *doctor, const char *path, const struct distrust *why)
{
	if (why->cause == EACCES)
		doctor_note(doctor, VERDICT_UNKNOWN, "run this as root", "%s", why->error.text);
	else
		doctor_note(doctor, VERDICT_FAIL, why->cause ? doctor_change("install %s", path) : why->remedy,
			    "%s", why->error.text);
	return false;
}

bool path_is_trusted(const struct doctor *doctor, const char *path)
{
	struct distrust why;

	return trust_path(path, &why) || note_untrusted(doctor, path, &why);
}

static void check_release(const struct doctor *doctor)
{
	const struct plugin_line *line = &doctor->line;
	/* Lazily, as its calls are into the Slurm program that loads it. */
	void *plugin = dlopen(line->plugin, RTLD_LAZY);
	const uint32_t *built = plugin ? dlsym(plugin, "plugin_version") : NULL;
	unsigned wanted = doctor->slurm.release;

	if (!built)
		doctor_note(doctor, VERDICT_FAIL, REBUILD, "does not load: %s", dlerror());
	else if (*built >> 8 != wanted >> 8)
		doctor_note(doctor, VERDICT_FAIL, REBUILD, "%s is built for Slurm %u.%02u, want %u.%02u",
			    line->plugin, SLURM_VERSION_MAJOR(*built), SLURM_VERSION_MINOR(*built),
			    SLURM_VERSION_MAJOR(wanted), SLURM_VERSION_MINOR(wanted));
	else
		doctor_note(doctor, VERDICT_PASS, NULL, "%s, from %s, is built for Slurm %u.%02u", line->plugin,
			    line->place, SLURM_VERSION_MAJOR(wanted), SLURM_VERSION_MINOR(wanted));
}

void check_plugin(const struct doctor *doctor)
{
	const struct plugin_line *line = &doctor->line;

	if (!line->is_found) {
		doctor_note(doctor, VERDICT_FAIL,
			    doctor_change("%s: required " PLUGIN_PATH, doctor->slurm.plugstack),
			    "is not in %s, nor in a file that it includes", doctor->slurm.plugstack);
		return;
	}
	if (!line->is_required)
		doctor_note(doctor, VERDICT_WARN,
			    doctor_change("%s: required %s%s", line->place, line->plugin, line->arguments),
			    "is optional, so if it does not load, jobs run unchecked and nobody is told");
	if (line->stray_argument[0])
		doctor_note(doctor, VERDICT_WARN, doctor_change("%s: remove %s", line->place, line->stray_argument),
			    "'%s' is not policy=, program= or sysroot=", line->stray_argument);
	if (line->sysroot[0])
		doctor_note(doctor, VERDICT_WARN,
			    doctor_change("%s: remove sysroot=%s", line->place, line->sysroot),
			    "judges the tree in %s, and not this node", line->sysroot);
	if (line->plugin[0] != '/')
		doctor_note(doctor, VERDICT_FAIL,
			    doctor_change("%s: required " PLUGIN_PATH "%s", line->place, line->arguments),
			    "%s is not in PluginDir, %s", line->plugin, doctor->slurm.plugin_folders);
	else if (path_is_trusted(doctor, line->plugin))
		check_release(doctor);
}

static void ask_version(void *program, int out)
{
	dup2(out, STDOUT_FILENO);
	dup2(out, STDERR_FILENO);
	execle(program, program, "--version", (char *)NULL, (char *[]){NULL});
	perror(program);
}

void check_program(const struct doctor *doctor)
{
	const char *program = doctor->line.program;
	struct child child;
	char answer[300];

	if (!path_is_trusted(doctor, program))
		return;
	child_start(&child, ask_version, (void *)program);
	child_await(&child, 1, clock_now_ms() + PROGRAM_START_SECONDS * INT64_C(1000));
	TEXT_FORMAT(answer, "%.*s", (int)child.length, child.output ? child.output : "");
	child_free(&child);
	if (child.end == CHILD_ABANDONED || child.end == CHILD_NOT_STARTED)
		doctor_note(doctor, VERDICT_UNKNOWN, NULL, "%s --version gave no answer", program);
	else if (text_equal(text_trim(answer), "fabric-check " VERSION))
		doctor_note(doctor, VERDICT_PASS, NULL, "%s is %s", program, answer);
	else
		doctor_note(doctor, text_starts(answer, "fabric-check ") ? VERDICT_WARN : VERDICT_FAIL, REBUILD,
			    "%s --version says '%s', want 'fabric-check " VERSION "'", program, answer);
}

static void check_ucx_builds(const struct doctor *doctor, const struct group *group)
{
	const struct texts *folders = &group->ucx.libraries;
	struct variables variables = {0};
	struct distrust why;
	char library[PATH_MAX];

	for (size_t i = 0; i < group->env.count; i++)
		variables_set(&variables, group->env.items[i].name, group->env.items[i].value);
	if (folders->count == 0 && !ucx_is_trusted(NULL, &variables, &why))
		note_untrusted(doctor, UCX_LIBRARY, &why);
	for (size_t i = 0; i < folders->count; i++) {
		TEXT_FORMAT(library, "%s/" UCX_LIBRARY, folders->items[i]);
		if (trust_path(library, &why) && ucx_is_trusted(folders->items[i], &variables, &why))
			doctor_note(doctor, VERDICT_PASS, NULL, "only root can change the UCX in %s",
				    folders->items[i]);
		else
			note_untrusted(doctor, library, &why);
	}
	variables_free(&variables);
}

void check_policy(const struct doctor *doctor)
{
	const char *path = doctor->line.policy;
	struct error error;

	if (access(OFF_SWITCH, F_OK) == 0)
		doctor_note(doctor, VERDICT_WARN, "rm " OFF_SWITCH,
			    OFF_SWITCH " exists, so no job is checked here");
	if (!path_is_trusted(doctor, path))
		return;

	struct policy *policy = policy_load(path, &error);
	const struct group *group = policy ? policy_group_of(policy, doctor->node) : NULL;

	if (!policy) {
		doctor_note(doctor, VERDICT_FAIL, doctor_change("fabric-check policy lint --policy %s", path), "%s",
			    error.text);
	} else if (!group) {
		doctor_note(doctor, VERDICT_WARN,
			    doctor_change("%s: add it to a group's nodes, if it runs jobs", path),
			    "%s is in no group", doctor->node);
	} else {
		doctor_note(doctor, VERDICT_PASS, NULL, "%s has %s in group %s, with mode %s", path, doctor->node,
			    group->name, mode_names[group->settings.mode]);
		if (group->consumers & BIT(CONSUMER_UCX))
			check_ucx_builds(doctor, group);
	}
	policy_free(policy);
}

void check_folders(const struct doctor *doctor)
{
	static const char *const folders[] = {STATE_DIRECTORY, JOURNAL_DIRECTORY};

	for (size_t i = 0; i < COUNT_OF(folders); i++) {
		struct distrust why;
		struct statvfs disk;

		if (!trust_path_if_present(folders[i], &why))
			note_untrusted(doctor, folders[i], &why);
		else if (!trust_folder_with(folders[i], "*", &why))
			doctor_note(
				doctor, VERDICT_FAIL,
				doctor_change("move all that others made or could change out of %s", folders[i]),
				"%s", why.error.text);
		else if (statvfs(folders[i], &disk) == 0 &&
			 ((disk.f_flag & ST_RDONLY) || (disk.f_blocks && !disk.f_bfree)))
			doctor_note(doctor, VERDICT_FAIL,
				    doctor_change("make room in %s, or mount a disk there", folders[i]),
				    "%s is full or read-only", folders[i]);
		else
			doctor_note(doctor, VERDICT_PASS, NULL, "only root can change %s", folders[i]);
	}
}
