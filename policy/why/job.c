#include "policy/why/job.h"

#include <stdlib.h>
#include <string.h>

#include "policy/facts.h"
#include "policy/finding.h"

enum { DAY_S = 24 * 3600, COMPONENTS_APART_S = 60 };

bool why_job_has_id(const struct why_job *job, uint32_t id)
{
	for (size_t i = 0; i < job->id_count; i++)
		if (job->ids[i] == id)
			return true;
	return false;
}

const char *why_job_noted_node(const struct why_job *job, char node[LONGEST_NODE_NAME])
{
	const char *why = strstr(job->note.text, ": ");

	if (!why)
		return NULL;
	why += strlen(": ");
	if (description_find_code(why) == why)
		return NULL;
	text_format(node, LONGEST_NODE_NAME, "%.*s", (int)strcspn(why, ": "), why);
	return text_after_prefix((char *)why + strlen(node), ": ");
}

int64_t job_start_end(const struct job_start *start)
{
	return start->ended ? start->ended : INT64_MAX / 2;
}

struct job_start *why_job_add_start(struct why_job *job, int64_t began)
{
	job->starts = memory_grow(job->starts, job->start_count, sizeof(*job->starts));
	job->starts[job->start_count] = (struct job_start){.began = began, .state = ""};
	return &job->starts[job->start_count++];
}

static const struct slurm_row *choose_task(const struct slurm_rows *rows, uint32_t array, size_t *other_failed)
{
	const struct slurm_row *failed = NULL, *any = NULL;
	struct names all_failed = {0};

	for (const struct slurm_row *at = rows->items; at < rows->items + rows->count; at++) {
		if (at->is_step || at->family != array || at->task == NOT_KNOWN)
			continue;
		if (!any || at->began > any->began)
			any = at;
		if (slurm_row_has_failed(at) && names_add(&all_failed, at->label) &&
		    (!failed || at->ended < failed->ended))
			failed = at;
	}
	*other_failed = all_failed.count - (failed != NULL);
	names_free(&all_failed);
	return failed ? failed : any;
}

/* A plain number may also be the id of its own that each task and component has. */
static const struct slurm_row *find_row(const struct slurm_rows *rows, const struct slurm_row *wanted)
{
	bool is_plain = wanted->task == NOT_KNOWN && wanted->component == NOT_KNOWN;
	const struct slurm_row *found = NULL;

	for (const struct slurm_row *at = rows->items; at < rows->items + rows->count; at++)
		if (!at->is_step && (is_plain ? at->id == wanted->family
					      : at->family == wanted->family && at->task == wanted->task &&
							at->component == wanted->component))
			found = at;
	return found;
}

static void add_nodes(struct job_start *start, const char *list)
{
	struct error ignored;
	struct hosts *hosts = hosts_parse(list, &ignored);
	char name[LONGEST_NODE_NAME];

	while (hosts && hosts_shift(hosts, name, sizeof(name)))
		names_add(&start->nodes, name);
	hosts_free(hosts);
}

static struct job_start *start_near(const struct why_job *job, int64_t began, int64_t most_apart_s)
{
	struct job_start *nearest = NULL;

	for (struct job_start *at = job->starts; at < job->starts + job->start_count; at++)
		if (llabs(at->began - began) <= (nearest ? llabs(nearest->began - began) : most_apart_s))
			nearest = at;
	return nearest;
}

static void take_notes(struct why_job *job, const struct slurm_row *row)
{
	struct job_note note = job_note_parse(row->admin_comment);
	struct epilog_note notes[MOST_EPILOG_NOTES];

	if (note.text[0] && row->id == job->row->id)
		job->note = note;
	for (size_t i = 0, count = epilog_notes_parse(row->system_comment, notes); i < count; i++) {
		job->epilog_notes = memory_grow(job->epilog_notes, job->epilog_note_count, sizeof(*notes));
		job->epilog_notes[job->epilog_note_count++] = notes[i];
	}
}

/* Job ids wrap around, so the database may hold another job of the same. */
static void take_own_rows(const struct slurm_rows *rows, struct why_job *job)
{
	for (const struct slurm_row *at = rows->items; at < rows->items + rows->count; at++) {
		if (at->is_step || at->id != job->row->id || !text_equal(at->user, job->row->user) ||
		    (slurm_row_has_failed(at) && !text_equal(at->name, job->row->name)))
			continue;
		take_notes(job, at);
		if (!at->began)
			continue;

		struct job_start *start = start_near(job, at->began, 0);

		if (!start)
			start = why_job_add_start(job, at->began);
		start->ended = at->ended;
		start->state = at->state;
		start->is_completing = at->is_completing;
		add_nodes(start, at->nodes);
	}
}

static void take_components(const struct slurm_rows *rows, struct why_job *job)
{
	for (const struct slurm_row *at = rows->items; at < rows->items + rows->count; at++) {
		if (at->is_step || at->family != job->row->family || at->component <= 0)
			continue;

		struct job_start *start = start_near(job, at->began, COMPONENTS_APART_S);

		if (!why_job_has_id(job, at->id) && job->id_count < MOST_COMPONENTS)
			job->ids[job->id_count++] = at->id;
		take_notes(job, at);
		if (start)
			add_nodes(start, at->nodes);
	}
}

/* The last step that failed, or else the last. Those of mpirun hold its helpers, and not the ranks. */
static const struct slurm_row *find_layout(const struct slurm_rows *rows, const struct why_job *job)
{
	const struct slurm_row *step = NULL;

	if (job->id_count > 1 || !job->start_count)
		return NULL;
	for (const struct slurm_row *at = rows->items; at < rows->items + rows->count; at++)
		if (at->is_step && at->id == job->row->id && at->tasks &&
		    at->began >= job->starts[job->start_count - 1].began &&
		    !text_list_holds("batch extern interactive orted prted hydra_pmi_proxy hydra_bstrap_proxy", ' ',
				     at->name) &&
		    (!step || slurm_row_has_failed(at) || !slurm_row_has_failed(step)))
			step = at;
	return step ? step : job->row->tasks ? job->row : NULL;
}

bool why_job_from_rows(const struct slurm_rows *rows, const char *label, struct why_job *job)
{
	struct slurm_row wanted;
	const struct slurm_row *row = NULL;

	*job = (struct why_job){0};
	if (!slurm_row_read_label(label, &wanted))
		return false;
	if (wanted.task == NOT_KNOWN)
		row = choose_task(rows, wanted.family, &job->other_failed_tasks);
	if (!row && !(row = find_row(rows, &wanted)))
		return false;

	const struct slurm_row *latest =
		find_row(rows, &(struct slurm_row){.family = row->component == NOT_KNOWN ? row->id : row->family,
						   .task = NOT_KNOWN,
						   .component = NOT_KNOWN});

	job->row = latest ? latest : row;
	job->ids[job->id_count++] = job->row->id;
	TEXT_FORMAT(job->label, "%.*s", (int)strcspn(job->row->label, job->row->task == NOT_KNOWN ? "+_" : ""),
		    job->row->label);
	take_own_rows(rows, job);
	take_components(rows, job);
	job->layout = find_layout(rows, job);
	return true;
}

const struct slurm_row *why_job_choose(const struct slurm_rows *rows, int64_t now)
{
	const struct slurm_row *failed = NULL, *last = NULL;

	for (const struct slurm_row *at = rows->items; at < rows->items + rows->count; at++) {
		if (at->is_step || !at->began || !at->ended)
			continue;
		if (!last || at->ended >= last->ended)
			last = at;
		if (slurm_row_has_failed(at) && at->ended > now - DAY_S && (!failed || at->ended >= failed->ended))
			failed = at;
	}
	return failed ? failed : last;
}

void why_job_free(struct why_job *job)
{
	for (size_t i = 0; i < job->start_count; i++)
		names_free(&job->starts[i].nodes);
	free(job->starts);
	free(job->epilog_notes);
	*job = (struct why_job){0};
}
