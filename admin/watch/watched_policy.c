#include "admin/watch/watched_policy.h"

#include <stdlib.h>

#include "check/stable_policy.h"
#include "util/child.h"
#include "util/clock.h"
#include "util/contract.h"
#include "util/file.h"
#include "util/log.h"

/* The file's text follows it, unless it can't be used. */
struct answer {
	struct error error;
	size_t size;
};

static void read_in_child(void *context, int out)
{
	const struct watched_policy *watched = context;
	struct answer answer = {0};
	struct quick_check check;

	policy_load_current(&check, watched->path, "");
	if (!check.policy)
		error_set(&answer.error, "%s", findings_worst(&check.judgement.findings)->message);
	else
		answer.size = check.file.size;
	file_write_all(out, &answer, sizeof(answer));
	file_write_all(out, check.file.text, answer.size);
	quick_free(&check);
}

const struct policy *watched_policy_read(struct watched_policy *watched)
{
	struct error error = {""};
	struct policy *policy = NULL;
	struct child child;

	child_start(&child, read_in_child, watched);
	child_await(&child, 1, clock_now_ms() + PROGRAM_START_SECONDS * INT64_C(1000));

	struct answer *answer = child_take(&child, sizeof(*answer), 0);

	if (!answer || child.length != answer->size)
		error_set(&error, "%s: could not be read in time", watched->path);
	else if (answer->error.text[0])
		error = answer->error;
	else
		policy = policy_parse(watched->path, child.output, child.length, &error);
	free(answer);
	child_free(&child);
	if (policy) {
		policy_free(watched->last_good);
		watched->last_good = policy;
	} else if (!text_equal(error.text, watched->trouble.text)) {
		log_error("%s; no node is drained from here until that is mended", error.text);
	}
	watched->trouble = error;
	watched->is_usable = policy;
	return policy;
}
