/* Our own files: are they there, safe, and do they load? One that is not safe is never loaded or run. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "admin/doctor/doctor.h"
#include "record/journal.h"
#include "util/array.h"
#include "util/child.h"
#include "util/clock.h"
#include "util/contract.h"

bool note_untrusted(const struct doctor *doctor, const char *path, const struct distrust *why)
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

static void print_answer(void *words, int out)
{
	dup2(out, STDOUT_FILENO);
	dup2(out, STDERR_FILENO);
	execve(*(char **)words, words, (char *[]){NULL});
	perror(*(char **)words);
}

bool ask_program(const char *program, const char *option, char answer[ANSWER_BYTES])
{
	struct child child;

	child_start(&child, print_answer, (const char *[]){program, option, NULL});
	child_await(&child, 1, clock_now_ms() + PROGRAM_START_SECONDS * INT64_C(1000));
	text_format(answer, ANSWER_BYTES, "%.*s", (int)child.length, child.output ? child.output : "");
	text_trim(answer);
	child_free(&child);
	return child.end != CHILD_ABANDONED && child.end != CHILD_NOT_STARTED;
}

void check_program(const struct doctor *doctor)
{
	const char *program = doctor->line.program;
	char answer[ANSWER_BYTES];

	if (!path_is_trusted(doctor, program))
		return;
	if (!ask_program(program, "--version", answer))
		doctor_note(doctor, VERDICT_UNKNOWN, NULL, "%s --version gave no answer", program);
	else if (text_equal(answer, "fabric-check " VERSION))
		doctor_note(doctor, VERDICT_PASS, NULL, "%s is %s", program, answer);
	else
		doctor_note(doctor, text_starts(answer, "fabric-check ") ? VERDICT_WARN : VERDICT_FAIL, REBUILD,
			    "%s --version says '%s', want 'fabric-check " VERSION "'", program, answer);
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
		middleware_check(doctor, group);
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
