#include "admin/report/node_now.h"

#include <dirent.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "policy/unchecked.h"
#include "record/heartbeat.h"
#include "util/child.h"
#include "util/contract.h"
#include "util/file.h"

enum { POLICY_MS = 5000 };

struct question {
	const char *policy_path, *node;
};

static void read_policy_in_child(void *context, int out)
{
	const struct question *question = context;
	struct error ignored;
	struct policy *policy = policy_load(question->policy_path, &ignored);
	struct node_now now = {.mode = ""};

	if (!policy)
		return;

	const struct group *group = policy_group_of(policy, question->node);

	TEXT_COPY(now.mode, mode_names[(group ? &group->settings : &policy->settings)->mode]);
	TEXT_FORMAT(now.policy, "%016" PRIx64, policy->hash);
	file_write_all(out, &now, sizeof(now));
	policy_free(policy);
}

static size_t count_running_jobs(const char *node)
{
	DIR *entries = opendir(RUNNING_FOLDER);
	size_t count = 0;

	for (const struct dirent *entry; entries && (entry = readdir(entries));)
		count += text_starts(entry->d_name, node) &&
			 strrchr(entry->d_name, '.') == entry->d_name + strlen(node);
	if (entries)
		closedir(entries);
	return count;
}

struct node_now node_now_ask(const struct options *options, const char *node)
{
	struct node_now now = {.mode = ""};

	if (!options->value[OPTION_RECORDS] || options->value[OPTION_POLICY])
		child_ask(read_policy_in_child, &(struct question){options_policy(options), node}, POLICY_MS, &now,
			  sizeof(now));
	if (options->value[OPTION_RECORDS])
		return now;
	now.is_known = true;
	now.has_off_switch = access(OFF_SWITCH, F_OK) == 0;
	if (now.has_off_switch)
		TEXT_COPY(now.mode, mode_names[MODE_OFF]);

	struct state state = {STATE_READ, STATE_DIRECTORY, node};
	char notice[PATH_MAX];

	state_path(&state, UNCHECKED_FILE, notice);
	now.is_unchecked = access(notice, F_OK) == 0;
	now.health_time = heartbeat_time(&state);
	now.running_jobs = count_running_jobs(node);
	return now;
}
