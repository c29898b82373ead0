/* A finished sweep, for people and for programs. */
#include <stdlib.h>
#include <string.h>

#include "admin/cli/json.h"
#include "admin/sweep/result.h"

enum { SWEEP_JSON_FORMAT = 1 };

static size_t wanted_count(const struct sweep *sweep)
{
	return sweep->node_count - sweep_count(sweep, SWEEP_NOT_WANTED);
}

static void print_first_line(const struct sweep_result *result)
{
	const struct sweep *sweep = &result->sweep;

	printf("%s; swept %zu of %zu node%s", verdict_name(result_verdict(result)),
	       sweep_count(sweep, SWEEP_CHECKED), wanted_count(sweep), plural(wanted_count(sweep)));
	if (result->drained.count)
		printf("; %zu drained", result->drained.count);
	if (result->trouble.text[0])
		printf("; %s", result->trouble.text);
	else if (!result->job_count)
		printf("; no two nodes of one partition are free for it");
	putchar('\n');
}

/* The grid, or the list, lies between the summary and the first finding. */
static void print_without_grid(const char *matrix)
{
	const char *findings = strstr(matrix, "\n  to do:");

	printf("%.*s\n", (int)strcspn(matrix, "\n"), matrix);
	while (findings && findings > matrix && !text_starts(findings, "\n\n"))
		findings--;
	if (findings)
		fputs(findings + 1, stdout);
}

static void print_job(const struct job_result *job, bool with_matrix)
{
	if (!job->id)
		printf("\nPartition %s took no job\n", job->partition);
	else if (!job->nodes)
		printf("\nJob %u, in partition %s, did not start\n", job->id, job->partition);
	else
		printf("\nJob %u, in partition %s, on %s: ", job->id, job->partition, job->nodes);
	if (job->pairs && with_matrix)
		fputs(job->matrix, stdout);
	else if (job->pairs)
		print_without_grid(job->matrix);
	else if (job->nodes)
		puts(job->matrix ? "no two nodes to test between" : "no result");
	for (size_t i = 0; i < job->message_count; i++)
		printf("  %s\n", job->messages[i]);
}

/* One line for all nodes with the same text. */
static void print_notes(const char *title, const struct node_notes *notes)
{
	const char **names = memory_new(notes->count + 1, sizeof(*names));
	bool *is_printed = memory_new(notes->count + 1, sizeof(*is_printed));

	if (notes->count)
		printf("\n%s:\n", title);
	for (size_t i = 0; i < notes->count; i++) {
		size_t count = 0;

		if (is_printed[i])
			continue;
		for (size_t j = i; j < notes->count; j++) {
			if (text_equal(notes->items[j].text, notes->items[i].text)) {
				names[count++] = notes->items[j].node;
				is_printed[j] = true;
			}
		}

		char *list = hosts_fold_sorted(names, count);

		printf("  %s: %s\n", list, notes->items[i].text);
		free(list);
	}
	free(is_printed);
	free(names);
}

static void print_left_out(const struct sweep *sweep)
{
	if (wanted_count(sweep) > sweep_count(sweep, SWEEP_CHECKED))
		puts("\nLeft out:");
	for (enum sweep_outcome outcome = SWEEP_OUT_OF_SERVICE; outcome < SWEEP_OUTCOME_COUNT; outcome++) {
		char *list = sweep_nodes_with(sweep, outcome);

		if (list[0])
			printf("  %s: %s\n", list, sweep_outcome_text(outcome));
		free(list);
	}
}

void result_print(const struct sweep_result *result, bool with_matrices)
{
	print_first_line(result);
	for (size_t i = 0; i < result->job_count; i++)
		print_job(&result->jobs[i], with_matrices);
	print_notes("Drained", &result->drained);
	print_notes("Failed, but still in service", &result->kept);
	print_left_out(&result->sweep);
}

static void add_job(json_object *object, const struct job_result *job)
{
	json_object *messages = json_object_new_array();

	json_add_child(object, "id", job->id ? json_object_new_int64(job->id) : NULL);
	json_add_text(object, "partition", job->partition);
	json_add_text(object, "nodes", job->nodes);
	json_add_flag(object, "prolog", job->got_prolog);
	json_add_child(object, "messages", messages);
	for (size_t i = 0; i < job->message_count; i++)
		json_object_array_add(messages, json_object_new_string(job->messages[i]));
	json_add_child(object, "result", json_object_get(job->pairs));
}

static void add_note(json_object *object, const struct node_note *note)
{
	json_add_text(object, "node", note->node);
	json_add_text(object, "reason", note->text);
}

static void add_nodes(json_object *object, const struct sweep *sweep, enum sweep_outcome outcome)
{
	char *list = sweep_nodes_with(sweep, outcome);

	json_add_text(object, "nodes", list);
	json_add_count(object, "count", sweep_count(sweep, outcome));
	free(list);
}

static void add_findings(json_object *all, const struct job_result *job)
{
	json_object *own = job->pairs ? json_object_object_get(job->pairs, "findings") : NULL;

	for (size_t i = 0; json_object_is_type(own, json_type_array) && i < json_object_array_length(own); i++)
		json_object_array_add(all, json_object_get(json_object_array_get_idx(own, i)));
}

json_object *result_json(const struct sweep_result *result)
{
	json_object *root = json_object_new_object(), *part;

	json_add_number(root, "format", SWEEP_JSON_FORMAT);
	json_add_text(root, "verdict", verdict_name(result_verdict(result)));
	json_add_time(root, "time", result->time);
	json_add_text(root, "error", result->trouble.text);
	add_nodes(json_add_child(root, "swept", json_object_new_object()), &result->sweep, SWEEP_CHECKED);
	part = json_add_child(root, "left_out", json_object_new_array());
	for (enum sweep_outcome outcome = SWEEP_OUT_OF_SERVICE; outcome < SWEEP_OUTCOME_COUNT; outcome++) {
		if (sweep_count(&result->sweep, outcome)) {
			json_object *item = json_add_item(part);

			json_add_text(item, "why", sweep_outcome_name(outcome));
			add_nodes(item, &result->sweep, outcome);
		}
	}
	part = json_add_child(root, "findings", json_object_new_array());
	for (size_t i = 0; i < result->job_count; i++)
		add_findings(part, &result->jobs[i]);
	JSON_ADD_LIST(root, "drained", result->drained.items, result->drained.count, add_note);
	JSON_ADD_LIST(root, "not_drained", result->kept.items, result->kept.count, add_note);
	JSON_ADD_LIST(root, "jobs", result->jobs, result->job_count, add_job);
	return root;
}
