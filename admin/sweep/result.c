#include "admin/sweep/result.h"

#include <stdlib.h>
#include <string.h>

#include "admin/sweep/task.h"
#include "util/contract.h"

static const char *keep(struct sweep_result *result, const char *text)
{
	return text ? text_clean(arena_text(&result->sweep.arena, text)) : NULL;
}

static struct job_result *last_job(const struct sweep_result *result)
{
	return &result->jobs[result->job_count - 1];
}

struct job_result *result_add_job(struct sweep_result *result, const struct sweep_job *job)
{
	result->jobs = memory_grow(result->jobs, result->job_count, sizeof(*result->jobs));
	result->jobs[result->job_count++] =
		(struct job_result){.partition = job->partition, .got_prolog = job->gets_prolog};
	return last_job(result);
}

static void add_note(struct sweep_result *result, struct node_notes *notes, const char *node, const char *text)
{
	notes->items = memory_grow(notes->items, notes->count, sizeof(*notes->items));
	notes->items[notes->count++] = (struct node_note){keep(result, node), keep(result, text)};
}

void result_add_error_line(struct sweep_result *result, char *line)
{
	struct job_result *job = last_job(result);
	char *rest = text_after_prefix(line, SWEEP_NOT_DRAINED);

	if (rest && strchr(rest, ' ') && result->kept.count < result->sweep.node_count) {
		const char *node = strsep(&rest, " ");

		add_note(result, &result->kept, node, rest);
	} else if (job->message_count < MOST_JOB_MESSAGES) {
		job->messages[job->message_count++] = keep(result, line);
	}
}

const char *result_text(json_object *object, const char *key)
{
	json_object *value = NULL;

	return json_object_object_get_ex(object, key, &value) && json_object_is_type(value, json_type_string)
		       ? json_object_get_string(value)
		       : NULL;
}

/* NULL unless a whole line is there. */
static json_object *take_json_line(char **rest)
{
	const char *line = strsep(rest, "\n");

	return *rest ? json_tokener_parse(line) : NULL;
}

static const char *keep_lines(struct sweep_result *result, const char *text)
{
	char *kept = arena_text(&result->sweep.arena, text);

	for (char *line = kept, *end; line; line = end ? end + 1 : NULL) {
		if ((end = strchr(line, '\n')))
			*end = '\0';
		text_clean(line);
		if (end)
			*end = '\n';
	}
	return kept;
}

/* A site's TaskProlog may have printed before it. */
static void read_output(struct sweep_result *result, char *output, struct sweep_job_end *end)
{
	struct job_result *job = last_job(result);
	char *marker = strstr(output, SWEEP_RESULT_MARKER);
	char *rest = marker ? marker + strlen(SWEEP_RESULT_MARKER) : NULL;
	json_object *head = take_json_line(&rest);

	if (result_text(head, "checked"))
		job->pairs = take_json_line(&rest);
	end->has_result =
		result_text(head, "nodes") && (!result_text(head, "checked") || result_text(job->pairs, "verdict"));
	if (end->has_result) {
		/* Slurm may have forgotten the job already, or name only the nodes that are still in their epilog.
		 */
		job->id = job->id ? job->id : (uint32_t)json_object_get_int64(json_object_object_get(head, "job"));
		job->nodes = keep(result, result_text(head, "nodes"));
		job->matrix = keep_lines(result, rest);
		end->checked = keep(result, result_text(head, "checked"));
		end->without_ports = keep(result, result_text(head, "without_ports"));
	} else {
		json_object_put(job->pairs);
		job->pairs = NULL;
	}
	json_object_put(head);
}

/* They were in service when the job was planned. */
static bool note_drains(struct sweep_result *result, const struct sweep_job *job, const struct sweep_view *view)
{
	const char *list = last_job(result)->nodes;
	struct error ignored;
	struct hosts *allocated = list ? hosts_parse(list, &ignored) : NULL;
	size_t before = result->drained.count;

	for (size_t i = 0; allocated && i < job->asked_count; i++) {
		const struct sweep_node *node = sweep_view_find(view, job->asked[i]);

		if (node && node_is_drained_by_us(&node->slurm) && hosts_find(allocated, job->asked[i]) >= 0)
			add_note(result, &result->drained, job->asked[i], node->slurm.reason);
	}
	hosts_free(allocated);
	return result->drained.count > before;
}

/* Beside a result, what srun says of its queue and its steps is noise. */
static void keep_own_messages(struct job_result *job)
{
	size_t kept = 0;

	for (size_t i = 0; i < job->message_count; i++)
		if (strstr(job->messages[i], LOG_PREFIX))
			job->messages[kept++] = strstr(job->messages[i], LOG_PREFIX);
	job->message_count = kept;
}

void result_end_job(struct sweep_result *result, const struct sweep_job *job, struct sweep_run *run,
		    const struct sweep_view *view)
{
	struct job_result *ended = last_job(result);
	struct sweep_job_end end = {0};

	ended->id = run->id;
	ended->nodes = keep(result, run->nodes);
	read_output(result, run->output, &end);
	if (end.has_result)
		keep_own_messages(ended);
	end.was_refused = run->was_refused && !end.has_result;
	end.allocated = ended->nodes;
	end.lost_a_node = note_drains(result, job, view);
	if (end.has_result || !result->trouble.text[0])
		sweep_note_job(&result->sweep, job, &end);
}

static enum verdict verdict_of(const struct job_result *job)
{
	enum verdict verdict = VERDICT_PASS;

	while (verdict < VERDICT_UNKNOWN && !text_equal(verdict_name(verdict), result_text(job->pairs, "verdict")))
		verdict++;
	return verdict;
}

enum verdict result_verdict(const struct sweep_result *result)
{
	enum verdict verdict = result->drained.count ? VERDICT_FAIL : VERDICT_PASS;

	for (size_t i = 0; i < result->job_count; i++)
		if (result->jobs[i].pairs)
			verdict = sweep_worse_verdict(verdict, verdict_of(&result->jobs[i]));
	return sweep_worse_verdict(verdict,
				   result->trouble.text[0] ? VERDICT_UNKNOWN : sweep_coverage(&result->sweep));
}

void result_free(struct sweep_result *result)
{
	for (size_t i = 0; i < result->job_count; i++)
		json_object_put(result->jobs[i].pairs);
	free(result->jobs);
	free(result->drained.items);
	free(result->kept.items);
	sweep_close(&result->sweep);
}
