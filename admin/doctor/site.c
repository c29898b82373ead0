/* The programs and the folder of the site's that the policy names. */
#include <sys/stat.h>
#include <unistd.h>

#include "admin/doctor/doctor.h"
#include "record/copy.h"

static void check_site_program(const struct doctor *doctor, const char *what, const char *path)
{
	struct stat status;

	if (!path_is_trusted(doctor, path))
		return;
	if (stat(path, &status) == 0 && S_ISREG(status.st_mode) && (status.st_mode & S_IXUSR))
		doctor_note(doctor, VERDICT_PASS, NULL, "%s: only root can change %s", what, path);
	else
		doctor_note(doctor, VERDICT_FAIL, doctor_change("chmod +x %s", path), "%s: %s is not executable",
			    what, path);
}

static void check_copies(const struct doctor *doctor, const char *folder)
{
	if (!path_is_trusted(doctor, folder))
		return;
	if (copy_is_restored(doctor->node))
		doctor_note(doctor, VERDICT_PASS, NULL, "the records are copied to %s", folder);
	else
		doctor_note(doctor, VERDICT_WARN, "run fabric-check health, then journalctl -t fabric-check",
			    "the records of %s have not been copied to %s yet; root must be able to write there",
			    doctor->node, folder);
}

void check_site(const struct doctor *doctor)
{
	struct error ignored;
	struct policy *policy = policy_load(doctor->line.policy, &ignored);
	const struct group *group = policy ? policy_group_of(policy, doctor->node) : NULL;
	size_t count = group ? group->site_checks.count : 0;
	bool has_copies = group && policy->records.copy_to;
	/* Only the host that runs watch needs it. */
	bool has_notify = policy && policy->notify && access(policy->notify[0], F_OK) == 0;

	for (size_t i = 0; i < count; i++)
		check_site_program(doctor, group->site_checks.items[i].name, group->site_checks.items[i].words[0]);
	if (has_notify)
		check_site_program(doctor, "notify", policy->notify[0]);
	if (has_copies)
		check_copies(doctor, policy->records.copy_to);
	if (!count && !has_notify && !has_copies)
		doctor_note(doctor, VERDICT_PASS, NULL, "no program or folder of the site's is used here");
	policy_free(policy);
}
