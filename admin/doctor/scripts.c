/* Do the scripts that slurm.conf names call us? contrib/package/may-remove asks the same, without the program. */
#include <fcntl.h>
#include <glob.h>
#include <string.h>
#include <sys/param.h>

#include "admin/doctor/doctor.h"
#include "util/file.h"

#define NHC_CONF "/etc/nhc/nhc.conf"
#define NHC_LINE "* || setsid --fork " HOOK_FOLDER "/health >/dev/null 2>&1"

enum { SCRIPT_BYTES = 256 * 1024 };

/* Outside comments. */
static bool file_mentions(const char *path, const char *word)
{
	static char text[SCRIPT_BYTES];
	ssize_t length = file_read_start(AT_FDCWD, path, text, sizeof(text) - 1);
	char *rest;

	text[MAX(length, 0)] = '\0';
	for (char *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
		if (line[strspn(line, " \t")] != '#' && strstr(line, word))
			return true;
	return false;
}

bool scripts_find_caller(const struct slurm_hook *hook, char caller[PATH_MAX])
{
	caller[0] = '\0';
	for (size_t i = 0; i < MOST_SCRIPTS && hook->scripts[i][0]; i++) {
		glob_t found = {0};

		glob(hook->scripts[i], 0, NULL, &found);
		for (size_t j = 0; j < found.gl_pathc; j++) {
			const char *path = strstr(basename(found.gl_pathv[j]), "nhc") &&
							   file_mentions(NHC_CONF, "fabric-check")
						   ? NHC_CONF
						   : found.gl_pathv[j];

			if (file_mentions(path, "fabric-check"))
				text_format(caller, PATH_MAX, "%s", path);
		}
		globfree(&found);
	}
	return caller[0];
}

static void note_no_call(const struct doctor *doctor, const struct slurm_hook *hook, const char *key,
			 const char *name, enum verdict verdict)
{
	const char *script = hook->scripts[0];
	char text[200], ours[PATH_MAX];

	TEXT_FORMAT(text, "%s does not call fabric-check %s, so %s", key, name,
		    verdict == VERDICT_FAIL ? "under RunInJob it never runs" : "no node is resumed");
	TEXT_FORMAT(ours, HOOK_FOLDER "/%s", name);
	if (!script[0])
		doctor_suggest(doctor, verdict, key, ours, "%s", text);
	else if (hook == &doctor->slurm.health && strstr(script, "nhc"))
		doctor_note(doctor, verdict, NHC_CONF ": " NHC_LINE, "%s", text);
	else
		doctor_note(doctor, verdict, doctor_change("%s: %s", script, ours), "%s", text);
}

void scripts_check(const struct doctor *doctor, const struct slurm_hook *hook, const char *key, const char *name,
		   enum verdict if_absent)
{
	const char *policy = doctor->line.policy;
	char caller[PATH_MAX];

	if (!scripts_find_caller(hook, caller)) {
		note_no_call(doctor, hook, key, name, if_absent);
	} else if (text_equal(caller, NHC_CONF) && !file_mentions(caller, "setsid")) {
		doctor_note(
			doctor, VERDICT_WARN, NHC_CONF ": " NHC_LINE,
			"NHC waits for fabric-check, and drains a healthy node if that outlasts its own timeout");
	} else if (!text_equal(policy, DEFAULT_POLICY_PATH) && !file_mentions(caller, policy)) {
		doctor_note(doctor, VERDICT_WARN,
			    doctor_change("a script of your own for %s: " HOOK_FOLDER "/%s --policy %s", key, name,
					  policy),
			    "%s can't see the plugin's policy=, and does not name that file", caller);
	} else if (path_is_trusted(doctor, caller)) {
		doctor_note(doctor, VERDICT_PASS, NULL, "%s calls fabric-check, in %s", key, caller);
	}
}
