/* The key with which nodes prove themselves, where munge does not serve. */
#include "peer/key.h"
#include "admin/doctor/doctor.h"

void check_key(const struct doctor *doctor)
{
	struct error ignored;
	struct policy *policy = policy_load(doctor->line.policy, &ignored);
	const struct group *group = policy ? policy_group_of(policy, doctor->node) : NULL;
	const struct settings *settings = group ? &group->settings : policy ? &policy->settings : &default_settings;
	struct key_source source = key_source_of(settings->checks.key_file, &doctor->slurm.setup.key);
	struct distrust why;
	struct key key;

	if (!source.path)
		doctor_note(doctor, VERDICT_PASS, NULL, "none is needed, as nodes prove themselves with munge");
	else if (!trust_is_needed())
		doctor_note(doctor, VERDICT_PASS, NULL, "only root can read %s; run this as root to test it",
			    source.path);
	else if (key_read(&source, &key, &why))
		doctor_note(doctor, VERDICT_PASS, NULL,
			    "nodes prove themselves with %s, which must be the same on all of them", source.path);
	else
		doctor_note(doctor, VERDICT_WARN, why.remedy,
			    "%s; so this node takes part in no test between nodes", why.error.text);
	policy_free(policy);
}
