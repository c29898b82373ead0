#include "spank/warnings.h"

#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "spank/environment.h"
#include "spank/result_file.h"
#include "util/contract.h"
#include "util/expectation.h"
#include "util/text.h"

/* The job's id, then its topics. Steps inherit it, so what the batch script has said is not said on other nodes. */
#define SAID_VARIABLE "SLURM_FABRIC_CHECK_SAID"

static bool speaks_for_group;

void warnings_speak_for_group(void)
{
	speaks_for_group = true;
}

static bool claim(spank_t spank, const char *topic, off_t mark)
{
	char job[16], said[1024];

	TEXT_FORMAT(job, "%u", this_job(spank));
	if (spank_getenv(spank, SAID_VARIABLE, said, sizeof(said)) != ESPANK_SUCCESS ||
	    !text_list_holds(said, '/', job))
		TEXT_COPY(said, job);
	if (text_list_holds(said, '/', topic) || !result_file_claim(mark))
		return false;
	TEXT_JOIN(said, "/", topic);
	spank_setenv(spank, SAID_VARIABLE, said, 1);
	return true;
}

static bool is_first_node_of_step(spank_t spank)
{
	uint32_t node_id = 0;

	spank_get_item(spank, S_JOB_NODEID, &node_id);
	return node_id == 0;
}

bool warn_of_check(spank_t spank, char *text, off_t mark)
{
	if (claim(spank, "check", mark))
		slurm_spank_log("fabric-check: %s", text);
	/* The prolog has already set the verdict to suit. */
	return false;
}

bool warn_of_users_value(spank_t spank, char *name_and_rule, off_t mark)
{
	char *rule = name_and_rule, *name = strsep(&rule, " "), how[160];
	const char *value = environment_users_value(spank, name);

	if (!rule || !value || !expectation_is_broken(rule, value, how, sizeof(how)))
		return false;
	/* The value is the same on every node, and a group's nodes are alike: one line, not one for each. */
	if ((speaks_for_group || is_first_node_of_step(spank)) && claim(spank, name, mark))
		slurm_spank_log("fabric-check: %s: user-env your %s %s; unset it to get the validated value",
				this_node(), name, how);
	return true;
}

/* Slurm applies limits after the last callback, so this follows its _set_limit. A 'U' marks --propagate. */
static rlim_t coming_memlock(spank_t spank, bool *is_the_users)
{
	struct rlimit ours = {RLIM_INFINITY, RLIM_INFINITY};
	char text[32];

	getrlimit(RLIMIT_MEMLOCK, &ours);
	*is_the_users = false;
	if (spank_getenv(spank, "SLURM_RLIMIT_MEMLOCK", text, sizeof(text)) != ESPANK_SUCCESS)
		return ours.rlim_cur;

	rlim_t asked = strtoull(text + (text[0] == 'U'), NULL, 10);

	*is_the_users = asked <= ours.rlim_max;
	return *is_the_users ? asked : text[0] == 'U' ? ours.rlim_cur : ours.rlim_max;
}

bool warn_of_memlock(spank_t spank, char *least_bytes, off_t mark)
{
	bool is_the_users;
	rlim_t limit = coming_memlock(spank, &is_the_users);

	if (limit >= strtoull(least_bytes, NULL, 10))
		return false;
	/* The user's limit is the same on every node. */
	if ((!is_the_users || is_first_node_of_step(spank)) && claim(spank, "memlock", mark))
		slurm_spank_log(
			"fabric-check: %s: memlock the job may lock only %llu KiB, too little for RDMA; %s",
			this_node(), (unsigned long long)limit / 1024,
			is_the_users
				? "run 'ulimit -l unlimited' before submitting, or submit with --propagate=NONE"
				: "ask an admin to start slurmd with LimitMEMLOCK=infinity");
	return true;
}

/* With no program to choose a speaker, it is a step's first node, or one that fares worse than the batch host. */
void warn_of_no_result(spank_t spank)
{
	char inherited[16];
	bool is_inherited = spank_getenv(spank, VERDICT_VARIABLE, inherited, sizeof(inherited)) == ESPANK_SUCCESS;

	if (is_inherited ? !text_equal(inherited, "unknown") : is_first_node_of_step(spank))
		slurm_spank_log(
			"fabric-check: %s: internal the check left no result, see slurmd's log; the job runs",
			this_node());
}
