#include "controller/cluster.h"

#include <errno.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "controller/call.h"
#include "controller/config.h"
#include "controller/job_record.h"
#include "controller/nodes.h"
#include "policy/job_release.h"
#include "util/child.h"
#include "util/clock.h"
#include "util/file.h"

enum { DEADLINE_MS = 60000, WORK_MS = 8000, NODES_AT_A_TIME = 32 };

struct question {
	const struct policy *policy;
	bool with_jobs;
	cluster_work *work;
};

/* The view's lists follow it. */
struct answer {
	struct cluster_view view;
	struct error error; /* empty on success */
};

static bool load(const struct policy *policy, struct cluster *cluster)
{
	if (!call_succeeded(slurm_load_node(0, &cluster->message, SHOW_ALL | SHOW_LOCAL), "load all nodes"))
		return false;

	size_t count = cluster->message->record_count;
	struct slurm_nodes nodes = {memory_new(count + 1, sizeof(*nodes.items)), 0};

	cluster->posts = memory_new(count + 1, sizeof(*cluster->posts));
	cluster->places = memory_new(count + 1, sizeof(*cluster->places));
	for (size_t i = 0; i < count; i++) {
		const node_info_t *info = &cluster->message->node_array[i];
		struct slurm_node *node = &nodes.items[nodes.count];

		*node = node_from_slurm(info);
		cluster->places[i] = node->is_future ? NOT_KNOWN : (int)nodes.count;
		if (!node->is_future && info->comment)
			cluster->posts[nodes.count] = post_parse(info->comment, node);
		nodes.count += !node->is_future;
	}
	cluster->fleet = fleet_open(policy, nodes);
	return true;
}

static bool add_jobs(struct cluster_view *view)
{
	job_info_msg_t *all = jobs_load();
	struct slurm_setup setup = config_current();

	for (uint32_t i = 0; all && i < all->record_count; i++) {
		struct slurm_job seen = job_from_slurm(&all->job_array[i], NULL);
		struct view_job job = {.id = all->job_array[i].job_id};

		if (job_is_touched(&seen, &setup, view->time, &job)) {
			view->jobs = memory_grow(view->jobs, view->job_count, sizeof(job));
			view->jobs[view->job_count++] = job;
		}
	}
	return all != NULL;
}

/* A few at a time, as a second copy of all would double our memory. */
static void write_nodes(int out, const struct cluster *cluster, const size_t *listed, size_t count)
{
	struct view_node batch[NODES_AT_A_TIME];

	for (size_t i = 0; i < count; i++) {
		size_t place = i % NODES_AT_A_TIME;

		batch[place] = view_node_of(&cluster->fleet, cluster->posts, listed[i]);
		if (place + 1 == NODES_AT_A_TIME || i + 1 == count)
			file_write_all(out, batch, (place + 1) * sizeof(*batch));
	}
}

/* It frees nothing, as the process ends. */
static void answer_in_child(void *context, int out)
{
	const struct question *question = context;
	struct answer answer = {0};
	const struct cluster_view *view = &answer.view;
	struct cluster cluster = {0};
	size_t *listed = NULL;

	slurm_init(NULL);

	bool is_loaded = load(question->policy, &cluster);

	if (is_loaded && question->work)
		question->work(&cluster, clock_now_ms() + WORK_MS);
	if (is_loaded)
		answer.view = view_outline(&cluster.fleet, cluster.posts, time(NULL), &listed);
	if (!is_loaded || (question->with_jobs && !add_jobs(&answer.view)))
		error_set(&answer.error, "Slurm did not answer: %s", slurm_strerror(errno));
	file_write_all(out, &answer, sizeof(answer));
	file_write_all(out, view->budgets, view->budget_count * sizeof(*view->budgets));
	file_write_all(out, view->jobs, view->job_count * sizeof(*view->jobs));
	if (is_loaded)
		write_nodes(out, &cluster, listed, view->node_count);
	_exit(0);
}

static void *take_list(struct child *child, size_t count, size_t size)
{
	return count ? child_take(child, count * size, 0) : memory_new(1, size);
}

static bool take_view(struct child *child, const struct answer *answer, struct cluster_view *view)
{
	*view = answer->view;
	view->budgets = take_list(child, view->budget_count, sizeof(*view->budgets));
	view->jobs = take_list(child, view->job_count, sizeof(*view->jobs));
	/* The nodes are the rest, and too many to copy. */
	view->nodes = (void *)child->output;
	child->output = NULL;
	return view->budgets && view->jobs && child->length == view->node_count * sizeof(*view->nodes);
}

static bool ask(struct question question, struct cluster_view *view, struct error *error)
{
	struct child child;
	bool has_view = false;
	struct answer *answer =
		call_in_child(&child, answer_in_child, &question, DEADLINE_MS, sizeof(*answer), error);

	*view = (struct cluster_view){0};
	if (answer && answer->error.text[0])
		*error = answer->error;
	else if (answer && !(has_view = take_view(&child, answer, view)))
		error_set(error, "Slurm's answer was cut short");
	free(answer);
	child_free(&child);
	(has_view ? view_find_incidents : view_free)(view);
	return has_view;
}

bool cluster_view_ask(const struct policy *policy, bool with_jobs, struct cluster_view *view, struct error *error)
{
	return ask((struct question){policy, with_jobs, NULL}, view, error);
}

bool cluster_view_after(cluster_work *work, const struct policy *policy, struct cluster_view *view,
			struct error *error)
{
	return ask((struct question){policy, false, work}, view, error);
}
