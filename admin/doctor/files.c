/* Our own files: are they there, safe, and do they load? One that is not safe is never loaded or run. */
#include <dlfcn.h>
#include <errno.h>
#include <slurm/slurm_version.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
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

enum { ANSWER_BYTES = 300 };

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

static void print_version(void *words, int out)
{
	dup2(out, STDOUT_FILENO);
	dup2(out, STDERR_FILENO);
	execve(*(char **)words, words, (char *[]){NULL});
	perror(*(char **)words);
}

static bool ask_version(const char *program, const char *option, char answer[ANSWER_BYTES])
{
	struct child child;

	child_start(&child, print_version, (const char *[]){program, option, NULL});
	child_await(&child, 1, clock_now_ms() + PROGRAM_START_SECONDS * INT64_C(1000));
	text_format(answer, ANSWER_BYTES, "%.*s", (int)child.length, child.output ? child.output : "");
	text_trim(answer);
	child_free(&child);
	return child.end != CHILD_ABANDONED && child.end != CHILD_NOT_STARTED;
}

/* Of the first slurmd in PATH, which says "slurm 24.11.5"; or 0. */
static unsigned installed_release(char slurmd[PATH_MAX])
{
	char folders[4 * PATH_MAX], folder[PATH_MAX], answer[ANSWER_BYTES];
	struct distrust why;

	TEXT_FORMAT(folders, "%s:/usr/local/sbin:/usr/sbin", getenv("PATH") ? getenv("PATH") : "");
	for (const char *rest = folders; text_next_item(&rest, ':', folder, sizeof(folder));)
		if (folder[0] == '/' && text_format(slurmd, PATH_MAX, "%s/slurmd", folder) &&
		    access(slurmd, X_OK) == 0)
			return trust_path(slurmd, &why) && ask_version(slurmd, "-V", answer)
				       ? installation_parse_release(answer + strcspn(answer, " "))
				       : 0;
	return 0;
}

static bool release_fits(const struct doctor *doctor, unsigned built, unsigned wanted, const char *by)
{
	if (!wanted || built >> 8 == wanted >> 8)
		return true;
	doctor_note(doctor, VERDICT_FAIL, REBUILD,
		    "%s is built for Slurm %u.%02u, want %u.%02u for %s; with it, no slurmd starts and no job is "
		    "submitted",
		    doctor->line.plugin, SLURM_VERSION_MAJOR(built), SLURM_VERSION_MINOR(built),
		    SLURM_VERSION_MAJOR(wanted), SLURM_VERSION_MINOR(wanted), by);
	return false;
}

/* An old Slurm may stay beside the new one, so the library that we run with proves nothing. */
static void check_release(const struct doctor *doctor)
{
	const struct plugin_line *line = &doctor->line;
	/* Lazily, as its calls are into the Slurm program that loads it. */
	void *plugin = dlopen(line->plugin, RTLD_LAZY);
	const uint32_t *built = plugin ? dlsym(plugin, "plugin_version") : NULL;
	char slurmd[PATH_MAX];

	if (!built)
		doctor_note(doctor, VERDICT_FAIL, REBUILD, "does not load: %s", dlerror());
	else if (release_fits(doctor, *built, installation_running_release(doctor->node), "the running slurmd") &&
		 release_fits(doctor, *built, installed_release(slurmd), slurmd) &&
		 release_fits(doctor, *built, doctor->slurm.release, "the libslurm of this program"))
		doctor_note(doctor, VERDICT_PASS, NULL, "%s, from %s, is built for Slurm %u.%02u", line->plugin,
			    line->place, SLURM_VERSION_MAJOR(*built), SLURM_VERSION_MINOR(*built));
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
			    "'%s' is not policy=, program=, sysroot= or verbose", line->stray_argument);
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

void check_program(const struct doctor *doctor)
{
	const char *program = doctor->line.program;
	char answer[ANSWER_BYTES];

	if (!path_is_trusted(doctor, program))
		return;
	if (!ask_version(program, "--version", answer))
		doctor_note(doctor, VERDICT_UNKNOWN, NULL, "%s --version gave no answer", program);
	else if (text_equal(answer, "fabric-check " VERSION))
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

		if (!trust_path_if_present(folders[i], &why) ||
		    (!trust_folder_with(folders[i], "*", &why) && why.cause == EACCES))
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
		else if (text_equal(folders[i], STATE_DIRECTORY) &&
			 getxattr(folders[i], "system.posix_acl_access", NULL, 0) < 0 && errno == EOPNOTSUPP)
			doctor_note(doctor, VERDICT_FAIL, "mount a file system with POSIX ACLs there",
				    "%s takes no ACLs, so users' jobs get no settings", folders[i]);
		else
			doctor_note(doctor, VERDICT_PASS, NULL, "only root can change %s", folders[i]);
	}
}
