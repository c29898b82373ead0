/* Our line in plugstack.conf, the file that it names, and whether the running slurmd has loaded that. */
#include <dlfcn.h>
#include <slurm/slurm_version.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "admin/doctor/doctor.h"
#include "admin/doctor/slurm_conf.h"
#include "policy/unchecked.h"

/* Of the first slurmd in PATH, which says "slurm 24.11.5"; or 0. */
static unsigned installed_release(char slurmd[PATH_MAX])
{
	char folders[4 * PATH_MAX], folder[PATH_MAX], answer[ANSWER_BYTES];
	struct distrust why;

	TEXT_FORMAT(folders, "%s:/usr/local/sbin:/usr/sbin", getenv("PATH") ? getenv("PATH") : "");
	for (const char *rest = folders; text_next_item(&rest, ':', folder, sizeof(folder));)
		if (folder[0] == '/' && text_format(slurmd, PATH_MAX, "%s/slurmd", folder) &&
		    access(slurmd, X_OK) == 0)
			return trust_path(slurmd, &why) && ask_program(slurmd, "-V", answer)
				       ? installation_parse_release(answer + strcspn(answer, " "))
				       : 0;
	return 0;
}

static bool release_fits(const struct doctor *doctor, unsigned built, unsigned wanted, const char *by)
{
	if (!wanted || built >> 8 == wanted >> 8)
		return true;
	doctor_note(doctor, VERDICT_FAIL, REBUILD ", and restart slurmd",
		    "%s is built for Slurm %u.%02u, want %u.%02u for %s; %s", doctor->line.plugin,
		    SLURM_VERSION_MAJOR(built), SLURM_VERSION_MINOR(built), SLURM_VERSION_MAJOR(wanted),
		    SLURM_VERSION_MINOR(wanted), by,
		    doctor->line.is_required ? "with it, no slurmd starts and no job is submitted"
					     : "Slurm ignores it, so nothing is checked");
	return false;
}

/* slurmd loads plugins only when it starts. Only root can see which it has. */
static bool is_loaded_by_slurmd(const struct doctor *doctor)
{
	char answer[ANSWER_BYTES];
	struct distrust why;

	if (!trust_path(HOOK_FOLDER "/unchecked", &why) || !ask_program(HOOK_FOLDER "/unchecked", NULL, answer) ||
	    !strstr(answer, UNCHECKED_NO_PLUGIN))
		return true;
	doctor_note(doctor, VERDICT_FAIL, "systemctl restart slurmd",
		    UNCHECKED_NO_PLUGIN ", so nothing is checked");
	return false;
}

static void note_lack_of_epilog(const struct doctor *doctor)
{
	char caller[PATH_MAX];

	doctor_note(doctor, VERDICT_PASS, NULL,
		    "has no epilog: a link that drops under a job is found only by the next check, why and report "
		    "get no "
		    "epilog's record, and no requeue is expedited");
	if (scripts_find_caller(&doctor->slurm.epilog, caller) &&
	    !conf_list_holds(doctor->slurm.prolog_flags, "RunInJob"))
		doctor_note(
			doctor, VERDICT_WARN,
			doctor_change("%s: optional " PLUGIN_PATH "%s", doctor->line.place, doctor->line.arguments),
			"leaves no counters for an epilog, so %s checks nothing", caller);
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
		 release_fits(doctor, *built, doctor->slurm.release, "the libslurm of this program") &&
		 is_loaded_by_slurmd(doctor))
		doctor_note(doctor, VERDICT_PASS, NULL, "%s, from %s, is built for Slurm %u.%02u", line->plugin,
			    line->place, SLURM_VERSION_MAJOR(*built), SLURM_VERSION_MINOR(*built));
	if (built && dlsym(plugin, "slurm_spank_job_prolog") && !dlsym(plugin, "slurm_spank_job_epilog"))
		note_lack_of_epilog(doctor);
}

void check_plugin(const struct doctor *doctor)
{
	const struct plugin_line *line = &doctor->line;

	if (!line->is_found) {
		doctor_note(doctor, VERDICT_FAIL,
			    doctor_change("%s: optional " PLUGIN_PATH, doctor->slurm.plugstack),
			    "is not in %s, nor in a file that it includes", doctor->slurm.plugstack);
		return;
	}
	if (line->is_required)
		doctor_note(doctor, VERDICT_WARN,
			    doctor_change("%s: optional %s%s", line->place, line->plugin, line->arguments),
			    "is required, so after an upgrade of Slurm no slurmd starts and no job is submitted "
			    "until it is rebuilt");
	if (line->second_place[0])
		doctor_note(doctor, VERDICT_FAIL, doctor_change("%s: remove that line", line->second_place),
			    "is in %s and in %s, so each job is checked twice", line->place, line->second_place);
	if (line->stray_argument[0])
		doctor_note(doctor, VERDICT_WARN, doctor_change("%s: remove %s", line->place, line->stray_argument),
			    "'%s' is not policy=, program=, sysroot= or verbose", line->stray_argument);
	if (line->sysroot[0])
		doctor_note(doctor, VERDICT_WARN,
			    doctor_change("%s: remove sysroot=%s", line->place, line->sysroot),
			    "judges the tree in %s, and not this node", line->sysroot);
	if (line->plugin[0] != '/')
		doctor_note(doctor, VERDICT_FAIL,
			    doctor_change("%s: optional " PLUGIN_PATH "%s", line->place, line->arguments),
			    "%s is not in PluginDir, %s", line->plugin, doctor->slurm.plugin_folders);
	else if (path_is_trusted(doctor, line->plugin))
		check_release(doctor);
}
