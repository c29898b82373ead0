#include "spank/warnings.h"

#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "spank/environment.h"
#include "spank/result_file.h"
#include "util/contract.h"
#include "util/expectation.h"
#include "util/text.h"

/* The job's id, then its topics. Steps inherit it, so other nodes do not repeat the batch script. */
#define WARNED_VARIABLE "SLURM_FABRIC_CHECK_SAID"

static bool is_first_of_group;

static bool claim(spank_t spank, const char *topic, off_t mark)
{
	char job[16], warned[1024];

	TEXT_FORMAT(job, "%u", this_job(spank));
	if (spank_getenv(spank, WARNED_VARIABLE, warned, sizeof(warned)) != ESPANK_SUCCESS ||
	    !text_list_holds(warned, '/', job))
		TEXT_COPY(warned, job);
	if (text_list_holds(warned, '/', topic) || !result_file_claim(mark))
		return false;
	TEXT_JOIN(warned, "/", topic);
	spank_setenv(spank, WARNED_VARIABLE, warned, 1);
	return true;
}

static bool is_first_node_of_step(spank_t spank)
{
	uint32_t node_id = 0;

	spank_get_item(spank, S_JOB_NODEID, &node_id);
	return node_id == 0;
}

static bool warn_of_users_value(spank_t spank, char *name_and_rule, off_t mark)
{
	char *rule = name_and_rule, *name = strsep(&rule, " "), how[160];
	const char *value = environment_users_value(spank, name);

	if (!rule || !value || !expectation_is_broken(rule, value, how, sizeof(how)))
		return false;
	/* The value is the same on every node, and a group's nodes are alike: one line, not one for each. */
	if ((is_first_of_group || is_first_node_of_step(spank)) && claim(spank, name, mark))
		slurm_spank_log("fabric-check: %s: user-env: your %s %s; unset it to get the validated value",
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

static bool warn_of_memlock(spank_t spank, char *least_bytes, off_t mark)
{
	bool is_the_users;
	rlim_t limit = coming_memlock(spank, &is_the_users);

	if (limit >= strtoull(least_bytes, NULL, 10))
		return false;
	/* The user's limit is the same on every node. */
	if ((!is_the_users || is_first_node_of_step(spank)) && claim(spank, "memlock", mark))
		slurm_spank_log(
			"fabric-check: %s: memlock: the job may lock only %llu KiB, too little for RDMA; %s",
			this_node(), (unsigned long long)limit / 1024,
			is_the_users
				? "run 'ulimit -l unlimited' before submitting, or submit with --propagate=NONE"
				: "ask an admin to start slurmd with LimitMEMLOCK=infinity");
	return true;
}

/* The text after the instruction's mark, or NULL for another instruction. */
static char *text_of(char *line, const char *instruction)
{
	char *mark = text_after_prefix(line, instruction);

	return mark && (text_starts(mark, RESULT_UNPRINTED) || text_starts(mark, RESULT_PRINTED))
		       ? mark + strlen(RESULT_PRINTED)
		       : NULL;
}

bool warn_as_instructed(spank_t spank, char *line, off_t offset)
{
	off_t mark = offset + (off_t)strcspn(line, " ") + 1;
	char *text;

	is_first_of_group |= text_equal(line, RESULT_FIRST_OF_GROUP);
	/* For this one, the prolog has already set the verdict to suit. */
	if ((text = text_of(line, RESULT_WARN)) && claim(spank, "check", mark))
		slurm_spank_log("fabric-check: %s", text);
	if ((text = text_of(line, RESULT_EXPECT)))
		return warn_of_users_value(spank, text, mark);
	return (text = text_of(line, RESULT_MEMLOCK)) && warn_of_memlock(spank, text, mark);
}

/* With no program to choose the node that warns, it is a step's first node, or one that fares worse than the batch
 * host. */
void warn_of_no_result(spank_t spank)
{
	char inherited[16];
	bool is_inherited = spank_getenv(spank, VERDICT_VARIABLE, inherited, sizeof(inherited)) == ESPANK_SUCCESS;

	if (is_inherited ? !text_equal(inherited, "unknown") : is_first_node_of_step(spank))
		slurm_spank_log(
			"fabric-check: %s: internal: the check left no result, see slurmd's log; the job runs",
			this_node());
}
