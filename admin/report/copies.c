#include "admin/report/copies.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "record/copy.h"
#include "util/child.h"
#include "util/file.h"
#include "util/trust.h"

enum { ANSWER_MS = 5000 };

struct search {
	const char *folder, *node;
};

static void look_in_child(void *context, int out)
{
	const struct search *search = context;
	struct copies found = {.folder = ""};
	struct distrust why;
	DIR *entries = NULL;

	if (trust_is_needed() && !trust_path(search->folder, &why))
		found.problem = why.error;
	else if (!(entries = opendir(search->folder)))
		error_set(&found.problem, "%s: %s", search->folder, strerror(errno));
	else
		TEXT_FORMAT(found.folder, "%s%s%s", search->folder, search->node ? "/" : "",
			    search->node ? search->node : "");
	if (entries)
		closedir(entries);
	if (found.folder[0] && access(found.folder, F_OK) < 0)
		found.folder[0] = '\0';
	file_write_all(out, &found, sizeof(found));
}

void copies_find(const struct options *options, const char *node, struct copies *copies)
{
	struct error ignored;

	*copies = (struct copies){.folder = ""};
	if (options->value[OPTION_RECORDS] || (node && (strchr(node, '/') || copy_is_restored(node))))
		return;

	struct policy *policy = policy_load(options_policy(options), &ignored);
	const char *folder = policy ? policy->records.copy_to : NULL;

	if (folder && !child_ask(look_in_child, &(struct search){folder, node}, ANSWER_MS, copies, sizeof(*copies)))
		error_set(&copies->problem, "%s gave no answer", folder);
	text_clean(copies->problem.text);
	policy_free(policy);
}
