/* Offers the plugin a shortcut after a check that found nothing. See util/shortcut/file.h. */
#pragma once

#include "prolog/hook.h"
#include "record/baseline.h"
#include "record/result.h"

struct shortcut_offer {
	bool is_open; /* the plugin asked for one, and nothing has spoken against it so far */
	enum hook hook;
	const struct job *job;
	const char *sysroot;
	uint64_t key;
	int64_t began_ms, until_ms;
	char own_program[PATH_MAX], stamp_path[PATH_MAX];
	struct shortcut_item program, started_as, policy, withdrawal;
	struct journal_pattern record; /* for hook_record to fill */
};

/* Before hook_begin, as it notes what the check will rest on. */
void shortcut_begin(struct shortcut_offer *offer, enum hook hook, const struct job *job, const char *policy_path,
		    const char *sysroot);

/* After hook_arm, and before the check. */
void shortcut_watch(struct shortcut_offer *offer, const struct actor *actor);

/* As soon as the node is judged. A finding withdraws the shortcuts that stand. */
void shortcut_weigh(struct shortcut_offer *offer, const struct quick_check *check, const struct state *state,
		    struct record_request *to_record);

/* After the record. `result` is NULL in the epilog, and `baseline` where no epilog will come. */
void shortcut_leave(const struct shortcut_offer *offer, const struct result *result,
		    const struct baseline *baseline);

void shortcut_free(struct shortcut_offer *offer);
