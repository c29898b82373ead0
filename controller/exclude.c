#include "controller/exclude.h"

#include <errno.h>
#include <slurm/slurm_errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "controller/call.h"
#include "controller/job_record.h"
#include "controller/stand_ins.h"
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

static bool write_list(const slurm_job_info_t *job, const char *node, bool is_excluded)
{
	struct error ignored;
	struct hosts *old = hosts_parse(job->exc_nodes ? job->exc_nodes : "", &ignored);
	struct arena arena = {0};
	char name[LONGEST_NODE_NAME];
	job_desc_msg_t update;
	size_t count = 0;

	if (!old)
		return false;

	const char **names = arena_new(&arena, hosts_count(old) + 1, sizeof(*names));

	while (hosts_shift(old, name, sizeof(name)))
		if (!text_equal(name, node))
			names[count++] = arena_text(&arena, name);
	if (is_excluded)
		names[count++] = node;
	job_update_begin(&update, job->job_id);
	update.exc_nodes = hosts_fold(names, count);

	bool is_written =
		call_succeeded(slurm_update_job(&update), "set the excluded nodes of job %u", job->job_id);

	free(update.exc_nodes);
	arena_free(&arena);
	hosts_free(old);
	return is_written;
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
		/* An exclusion without a mark would never be lifted. */
		wrote = !is_excluded && record.job.is_pending && !host_list_holds(info->req_nodes, node) &&
			job_has_stand_ins(info, job, node) && (!text_equal(node, job->node) || mark(job)) &&
			write_list(info, node, true);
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
		lifting->wrote |= write_list(record.info, lifting->node, false);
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
