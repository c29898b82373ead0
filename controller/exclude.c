#include "controller/exclude.h"

#include <errno.h>
#include <slurm/slurm_errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "controller/call.h"
#include "controller/job_record.h"
#include "controller/stand_ins.h"
#include "policy/exclusion.h"
#include "record/journal.h"
#include "record/marks.h"
#include "util/child.h"
#include "util/clock.h"

/* Several nodes may rewrite a list at once and undo each other's work, so each looks again. */
enum { TRIES = 6, LOOK_AGAIN_MS = 100, MARK_MS = 3000 };

static struct marks marks_of(const char *node)
{
	return marks_in(JOURNAL_DIRECTORY, node, "excluded");
}

static bool mark(const struct job *job)
{
	struct marks marks = marks_of(job->node);
	struct error error;
	char id[16];

	TEXT_FORMAT(id, "%u", job->id);
	return state_prepare(&(struct state){STATE_WRITE, JOURNAL_DIRECTORY, job->node}, &error) &&
	       marks_add(&marks, id);
}

static void mark_in_child(void *job, int out)
{
	(void)out;
	mark(job);
}

void exclusion_expect(const struct job *job)
{
	child_ask(mark_in_child, job, MARK_MS, NULL, 0);
}

static bool write_list(const struct job_record *record, const char *const *nodes, size_t count, bool adds,
		       bool needs_note)
{
	struct job_note note = record->job.note;
	char comment[JOB_NOTE_BYTES];
	job_desc_msg_t update;
	bool is_noted;
	char *list = exclusion_edit(record->info->exc_nodes, nodes, count, adds, &note, &is_noted);

	job_update_begin(&update, record->info->job_id);
	job_update_exclusions(&update, &record->job, list, note, comment);

	bool is_written =
		list && (is_noted || !needs_note) &&
		call_succeeded(slurm_update_job(&update), "set the excluded nodes of job %u", record->info->job_id);

	free(list);
	return is_written;
}

bool exclusion_add(const struct job_record *record, const char *const *nodes, size_t count)
{
	return write_list(record, nodes, count, true, true);
}

bool exclusion_can_be_left_to_watch(const struct job *job, const char *node)
{
	struct job_record record;

	if (!job_record_load(&record, job->id, NULL))
		return false;
	job_record_free(&record);
	return record.job.is_pending && !record.job.note.is_the_sites &&
	       (!text_equal(node, job->node) || mark(job));
}

static void let_other_writers_finish(void)
{
	clock_sleep_ms(LOOK_AGAIN_MS + getpid() % 16 * 10);
}

bool exclude_node(const struct job *job, const char *node)
{
	struct job_record record;
	bool is_excluded = false, wrote = true;

	for (int i = 0; i < TRIES && wrote && job_record_load(&record, job->id, NULL); i++) {
		const slurm_job_info_t *info = record.info;

		is_excluded = host_list_holds(info->exc_nodes, node);
		/* A node that was late in stopping the job may have written its note over ours. */
		if (is_excluded && i > 0 && record.job.is_pending && !record.job.note.is_the_sites &&
		    !host_list_holds(record.job.note.excluded, node))
			wrote = exclusion_add(&record, &node, 1);
		else /* An exclusion without a mark would never be lifted. */
			wrote = !is_excluded && record.job.is_pending && !host_list_holds(info->req_nodes, node) &&
				job_has_stand_ins(info, job, node) && (!text_equal(node, job->node) || mark(job)) &&
				write_list(&record, &node, 1, true, false);
		job_record_free(&record);
		if (wrote && !job_is_on_one_node(job))
			let_other_writers_finish();
	}
	return is_excluded;
}

struct lifting {
	const char *node;
	struct marks marks;
	int64_t lifetime_s;
	bool is_first_round, wrote;
};

/*
 * Another node that lifts its own exclusion may write ours back. So a mark stays until a later health check finds
 * the list without this node. Slurm changes the list only of a pending job.
 */
static void lift(void *context, const char *name, int64_t age_s)
{
	struct lifting *lifting = context;
	struct job_record record;

	if (age_s < lifting->lifetime_s)
		return;
	if (!job_record_load(&record, (uint32_t)strtoul(name, NULL, 10), NULL)) {
		if (errno == ESLURM_INVALID_JOB_ID)
			marks_remove(&lifting->marks, name);
		return;
	}

	bool is_excluded = host_list_holds(record.info->exc_nodes, lifting->node);
	bool may_yet_be = record.info->job_state & JOB_COMPLETING;

	if (is_excluded && record.job.is_pending)
		lifting->wrote |= write_list(&record, &lifting->node, 1, false, false);
	else if (is_excluded ? !job_has_nodes(&record.job) : lifting->is_first_round && !may_yet_be)
		marks_remove(&lifting->marks, name);
	job_record_free(&record);
}

static void lift_in_child(void *context, int out)
{
	struct lifting *lifting = context;
	struct error ignored;

	(void)out;
	if (!state_may_read(JOURNAL_DIRECTORY, &ignored) || !marks_visit(&lifting->marks, NULL, NULL))
		return;
	slurm_init(NULL);
	for (int i = 0; i < TRIES && (i == 0 || lifting->wrote); i++) {
		if (i > 0)
			let_other_writers_finish();
		lifting->is_first_round = i == 0;
		lifting->wrote = false;
		marks_visit(&lifting->marks, lift, lifting);
	}
}

void exclusions_lift(const struct actor *actor, int64_t lifetime_s)
{
	struct lifting lifting = {
		.node = actor->job->node, .marks = marks_of(actor->job->node), .lifetime_s = lifetime_s};

	child_ask(lift_in_child, &lifting, actor->actions_end_ms - clock_now_ms(), NULL, 0);
}
