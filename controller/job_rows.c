#include "controller/job_rows.h"

#include <errno.h>
#include <pwd.h>
#include <slurm/slurm.h>
#include <slurm/slurm_errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "controller/nodes.h"
#include "util/array.h"
#include "util/child.h"
#include "util/clock.h"
#include "util/file.h"

enum { DEADLINE_MS = 20000, EPILOG_LOOKS = 5, LOOK_AGAIN_MS = 1000 };

/* As sacct spells them. libslurm's own function is in no public header. */
static const char *state_name(uint32_t base)
{
	static const char *const names[] = {
		[JOB_PENDING] = "PENDING",     [JOB_RUNNING] = "RUNNING",     [JOB_SUSPENDED] = "SUSPENDED",
		[JOB_COMPLETE] = "COMPLETED",  [JOB_CANCELLED] = "CANCELLED", [JOB_FAILED] = "FAILED",
		[JOB_TIMEOUT] = "TIMEOUT",     [JOB_NODE_FAIL] = "NODE_FAIL", [JOB_PREEMPTED] = "PREEMPTED",
		[JOB_BOOT_FAIL] = "BOOT_FAIL", [JOB_DEADLINE] = "DEADLINE",   [JOB_OOM] = "OUT_OF_MEMORY",
	};

	return base < COUNT_OF(names) ? names[base] : "";
}

static void put_text(FILE *out, const char *text)
{
	fprintf(out, "%s" ROW_DELIMITER, text ? text : "");
}

static void put_number(FILE *out, int64_t number)
{
	fprintf(out, "%lld" ROW_DELIMITER, (long long)number);
}

static void put_label(FILE *out, const slurm_job_info_t *job)
{
	if (job->array_task_id != NO_VAL)
		fprintf(out, "%u_%u" ROW_DELIMITER, job->array_job_id, job->array_task_id);
	else if (job->het_job_id)
		fprintf(out, "%u+%u" ROW_DELIMITER, job->het_job_id, job->het_job_offset);
	else
		put_number(out, job->job_id);
}

/* A job that has not ended has the times that Slurm expects. */
static void put_row(FILE *out, const slurm_job_info_t *job)
{
	uint32_t base = job->job_state & JOB_STATE_BASE;
	bool is_completing = base != JOB_PENDING && (job->job_state & JOB_COMPLETING);
	const struct passwd *owner = getpwuid(job->user_id);

	put_label(out, job);
	put_number(out, job->job_id);
	fprintf(out, "%s%s" ROW_DELIMITER, state_name(base), is_completing ? ROW_COMPLETING : "");
	put_number(out, base == JOB_PENDING ? 0 : job->start_time);
	put_number(out, base > JOB_SUSPENDED ? job->end_time : 0);
	put_number(out, job->num_tasks < NO_VAL ? job->num_tasks : 0);
	put_text(out, base == JOB_PENDING ? "" : job->nodes);
	put_text(out, job->admin_comment);
	put_text(out, job->system_comment);
	put_text(out, owner ? owner->pw_name : "");
	put_text(out, job->name);
	put_text(out, job->work_dir);
	put_text(out, job->batch_flag ? job->std_out : ROW_NO_OUTPUT);
	put_text(out, job->batch_flag ? job->std_err : "");
	fputc('\n', out);
}

static int load_family(job_info_msg_t **jobs, uint32_t id)
{
	int status = slurm_load_job(jobs, id, SHOW_ALL);
	uint32_t leader = status == SLURM_SUCCESS && (*jobs)->record_count ? (*jobs)->job_array->het_job_id : 0;

	if (!leader || leader == id)
		return status;
	slurm_free_job_info_msg(*jobs);
	return slurm_load_job(jobs, leader, SHOW_ALL);
}

/* Answers with a struct error, and then the rows. A job that has just ended gets a moment for its epilogs. */
static void load_jobs_in_child(void *context, int out)
{
	uint32_t id = *(const uint32_t *)context;
	FILE *stream = memory_check(fdopen(out, "w"));
	job_info_msg_t *jobs = NULL;
	struct error error = {""};

	slurm_init(NULL);
	for (int look = 1;; look++) {
		if ((id ? load_family(&jobs, id) : slurm_load_job_user(&jobs, getuid(), SHOW_ALL)) !=
		    SLURM_SUCCESS) {
			if (errno != ESLURM_INVALID_JOB_ID)
				error_set(&error, "%s", slurm_strerror(errno));
			jobs = NULL;
		}
		if (!id || !jobs || !jobs->record_count || !(jobs->job_array->job_state & JOB_COMPLETING) ||
		    look == EPILOG_LOOKS)
			break;
		slurm_free_job_info_msg(jobs);
		clock_sleep_ms(LOOK_AGAIN_MS);
	}
	fwrite(&error, sizeof(error), 1, stream);
	for (uint32_t i = 0; jobs && i < jobs->record_count; i++)
		put_row(stream, &jobs->job_array[i]);
	fclose(stream);
}

bool job_rows_ask(uint32_t id, struct arena *arena, struct slurm_rows *rows, struct error *error)
{
	struct child child;

	child_start(&child, load_jobs_in_child, &id);
	child_await(&child, 1, clock_now_ms() + DEADLINE_MS);
	if (child.end != CHILD_EXITED || child.length < sizeof(*error)) {
		error_set(error, child.end == CHILD_ABANDONED ? "the controller gave no answer"
							      : "Slurm's configuration can't be read here");
	} else {
		size_t length = child.length - sizeof(*error);

		memcpy(error, child.output, sizeof(*error));
		slurm_rows_parse(memcpy(arena_new(arena, length + 1, 1), child.output + sizeof(*error), length),
				 rows);
	}
	child_free(&child);
	return !error->text[0];
}

struct node_answer {
	struct slurm_node state;
	char host_name[LONGEST_NODE_NAME], address[LONGEST_NODE_NAME];
};

static void load_nodes_in_child(void *context, int out)
{
	node_info_msg_t *all = NULL;

	slurm_init(NULL);
	if (slurm_load_node(0, &all, SHOW_ALL) != SLURM_SUCCESS)
		return;
	for (const node_info_t *info = all->node_array; info < all->node_array + all->record_count; info++) {
		if (!info->name || !why_nodes_find(context, info->name))
			continue;

		struct node_answer answer = {node_from_slurm(info), "", ""};

		TEXT_COPY(answer.host_name, info->node_hostname ? info->node_hostname : "");
		TEXT_COPY(answer.address, info->node_addr ? info->node_addr : "");
		file_write_all(out, &answer, sizeof(answer));
	}
}

bool job_nodes_ask(struct why_nodes *nodes)
{
	struct node_answer answer;
	struct child child;
	bool has_answered = false;

	child_start(&child, load_nodes_in_child, nodes);
	child_await(&child, 1, clock_now_ms() + DEADLINE_MS);
	for (size_t at = 0; at + sizeof(answer) <= child.length; at += sizeof(answer)) {
		memcpy(&answer, child.output + at, sizeof(answer));

		struct why_node *node = why_nodes_add(nodes, answer.state.name);

		has_answered = node->is_known_to_slurm = true;
		node->is_out_of_service = !node_is_in_service(&answer.state);
		node->host_name = arena_text(&nodes->arena, text_clean(answer.host_name));
		node->address = arena_text(&nodes->arena, text_clean(answer.address));
		node->reason = arena_text(&nodes->arena, answer.state.reason);
		node->reason_time = answer.state.reason_time;
	}
	child_free(&child);
	return has_answered;
}
