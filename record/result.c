#include "record/result.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "policy/export.h"
#include "util/file.h"
#include "util/job_folder.h"
#include "util/log.h"
#include "util/memory.h"
#include "util/shortcut/file.h"
#include "util/shortcut/holes.h"

struct draft {
	FILE *lines;
	char *content;
	size_t size;
};

static FILE *draft_open(struct draft *draft)
{
	*draft = (struct draft){0};
	return draft->lines = memory_check(open_memstream(&draft->content, &draft->size));
}

static bool draft_save(struct draft *draft, const char *path, mode_t mode, struct error *error)
{
	bool saved = fclose(draft->lines) == 0 ? file_replace(path, draft->content, draft->size, mode, error)
					       : error_set(error, "%s: %s", path, strerror(errno));

	free(draft->content);
	return saved;
}

struct writer {
	const struct result *result;
	char folder[64];
	FILE *instructions;
	struct error *error;
};

static char *path_in_folder(const struct writer *writer, const char *name, char path[PATH_MAX])
{
	text_format(path, PATH_MAX, "%s/%s", writer->folder, name);
	return path;
}

static const char *value_for_job(const struct writer *writer, const struct variable *variable, char path[PATH_MAX])
{
	for (size_t i = 0; i < CONSUMER_COUNT; i++) {
		const struct probed_file *file = &consumers[i]->probed_file;

		if (file->name && text_equal(variable->value, file->node_path))
			return path_in_folder(writer, file->name, path);
	}
	return variable->value;
}

static bool is_held_back(const struct writer *writer, const struct variable *variable)
{
	return variable->is_per_node && !job_is_on_one_node(writer->result->job);
}

static void skip_if_user_has(const struct writer *writer, const char *conditions)
{
	if (conditions && conditions[0])
		fprintf(writer->instructions, RESULT_UNLESS "%s\n", conditions);
}

/* `conditions` may already hold some. */
static void instruct(const struct writer *writer, const char *instruction, const char *name, const char *value,
		     char conditions[CLASH_MOST_BYTES])
{
	export_add_clashes(writer->result->variables, name, conditions);
	skip_if_user_has(writer, conditions);
	fprintf(writer->instructions, "%s%s=%s\n", instruction, name, value);
}

/* A line that the library would cut is left out: the ranks then choose as they would without us. */
static bool goes_into(const struct writer *writer, const struct settings_file *file,
		      const struct variable *variable)
{
	return is_held_back(writer, variable) && text_starts(variable->name, file->prefix) &&
	       (!file->longest_line || strlen(variable->name) + 1 + strlen(variable->value) <= file->longest_line);
}

/* The file gives way wherever one of its values would. */
static bool write_settings_file(const struct writer *writer, const struct settings_file *file)
{
	const struct variables *variables = writer->result->variables;
	char path[PATH_MAX], conditions[CLASH_MOST_BYTES] = "";
	struct draft draft;
	size_t count = 0;

	fputs(file->preamble, draft_open(&draft));
	for (const struct variable *at = variables->items; at < variables->items + variables->count; at++) {
		if (!goes_into(writer, file, at))
			continue;
		if (file->takes_options)
			fprintf(draft.lines, "--mca %s %s\n", at->name + strlen(file->prefix), at->value);
		else
			fprintf(draft.lines, "%s=%s\n", at->name, at->value);
		TEXT_APPEND(conditions, "%s" RESULT_IN_FILES "%s", count++ ? "," : "", at->name);
		export_add_clashes(variables, at->name, conditions);
	}
	path_in_folder(writer, file->name, path);
	if (count && !variables_get(variables, file->pointer))
		instruct(writer, RESULT_LAUNCHER, file->pointer, file->points_to_folder ? writer->folder : path,
			 conditions);
	return draft_save(&draft, path, 0644, writer->error);
}

static bool write_probed_file(const struct writer *writer, const struct probed_file *file)
{
	const char *content = file->content(writer->result->facts);
	char path[PATH_MAX];

	path_in_folder(writer, file->name, path);
	if (content[0])
		return file_replace(path, content, strlen(content), 0644, writer->error) &&
		       file_replace(file->node_path, content, strlen(content), 0644, writer->error);
	for (const char *const *other = file->system_paths; *other && !job_is_on_one_node(writer->result->job);
	     other++)
		if (access(*other, F_OK) == 0 && symlink(*other, path) == 0)
			break;
	return true;
}

static bool open_to_owner(const struct writer *writer, const char *path, bool is_folder)
{
	return job_folder_open_to(writer->result->job->uid, path, is_folder, writer->error);
}

/* Before a job's id becomes a name there. */
static void forbid_listing(void)
{
	chmod(STATE_DIRECTORY, 0711);
}

static void write_settings(const struct writer *writer, FILE *lines)
{
	const struct variables *variables = writer->result->variables;
	char path[PATH_MAX];

	for (const struct variable *at = variables->items; at < variables->items + variables->count; at++)
		fprintf(lines, "%s=%s\n", at->name, value_for_job(writer, at, path));
}

static bool write_folder(const struct writer *writer)
{
	const struct result *result = writer->result;
	char path[PATH_MAX];
	struct draft draft;

	if (mkdir(writer->folder, 0700) < 0 && errno != EEXIST)
		return error_set(writer->error, "%s: %s", writer->folder, strerror(errno));
	if (!open_to_owner(writer, writer->folder, true))
		return false;
	for (size_t i = 0; i < CONSUMER_COUNT; i++)
		if (consumers[i]->probed_file.name && !write_probed_file(writer, &consumers[i]->probed_file))
			return false;
	for (size_t i = 0; i < CONSUMER_COUNT && !job_is_on_one_node(result->job); i++)
		if (consumers[i]->file.name && !write_settings_file(writer, &consumers[i]->file))
			return false;
	write_settings(writer, draft_open(&draft));
	path_in_folder(writer, JOB_SETTINGS_FILE, path);
	if (!draft_save(&draft, path, 0600, writer->error) || !open_to_owner(writer, path, false))
		return false;
	/* Only a convenience for the job's owner, so a failure costs the job nothing. */
	if (!job_folder_list_as_running(result->job->node, path))
		log_verbose(RUNNING_FOLDER ": %s", strerror(errno));
	return true;
}

static void write_instructions(const struct writer *writer)
{
	const struct result *result = writer->result;
	const struct variables *variables = result->variables, *rules = result->expectations;

	for (const struct variable *at = variables->items; at < variables->items + variables->count; at++) {
		bool is_own = text_equal(at->name, VERDICT_VARIABLE) || text_equal(at->name, LEVEL_VARIABLE);
		char path[PATH_MAX], conditions[CLASH_MOST_BYTES];

		conditions[0] = '\0';
		instruct(writer,
			 is_own			    ? RESULT_OWN
			 : is_held_back(writer, at) ? RESULT_TASK
						    : RESULT_SET,
			 at->name, value_for_job(writer, at, path), conditions);
	}
	if (result->warning[0])
		fprintf(writer->instructions, RESULT_WARN RESULT_UNPRINTED "%s\n", result->warning);
	if (result->leads_a_later_group)
		fputs(RESULT_FIRST_OF_GROUP "\n", writer->instructions);
	for (const struct variable *at = rules->items; at < rules->items + rules->count; at++) {
		skip_if_user_has(writer, export_variable(at->name)->unchecked_with);
		fprintf(writer->instructions, RESULT_EXPECT RESULT_UNPRINTED "%s %s\n", at->name, at->value);
	}
	if (result->memlock_least_bytes)
		fprintf(writer->instructions, RESULT_MEMLOCK RESULT_UNPRINTED "%lld\n",
			(long long)result->memlock_least_bytes);
}

static FILE *instructions_open(struct draft *draft, const struct job *job)
{
	fputs(job->wants_settings ? RESULT_HEADER : RESULT_HEADER RESULT_NO_SETTINGS "\n", draft_open(draft));
	return draft->lines;
}

bool result_write(const struct result *result, struct error *error)
{
	struct draft draft;
	struct writer writer = {
		.result = result, .instructions = instructions_open(&draft, result->job), .error = error};
	char path[PATH_MAX];

	forbid_listing();
	TEXT_FORMAT(writer.folder, JOB_FOLDER_FORMAT, result->job->id);
	/* A result that names files which aren't there would be worse than none. */
	if (!write_folder(&writer)) {
		fclose(draft.lines);
		free(draft.content);
		return false;
	}
	write_instructions(&writer);
	TEXT_FORMAT(path, RESULT_PATH_FORMAT, result->job->node, result->job->id);
	return draft_save(&draft, path, 0600, error);
}

static bool would_show_hole(const struct variables *variables)
{
	for (const struct variable *at = variables->items; at < variables->items + variables->count; at++)
		if (strstr(at->value, HOLE))
			return true;
	return false;
}

static bool draft_write_pattern(struct draft *draft, enum shortcut_kind kind, const char *name, FILE *shortcut)
{
	bool is_whole = fclose(draft->lines) == 0;

	if (is_whole)
		shortcut_write_item(shortcut,
				    (struct shortcut_item){kind, .mode = 0600, .path = name, .text = draft->content,
							   .text_bytes = draft->size});
	free(draft->content);
	return is_whole;
}

bool result_write_pattern(const struct result *result, FILE *shortcut)
{
	struct writer writer = {.result = result, .folder = JOB_FOLDER_PREFIX HOLE_JOB};
	struct draft draft;

	if (would_show_hole(result->variables) || would_show_hole(result->expectations))
		return false;
	for (size_t i = 0; i < CONSUMER_COUNT; i++) {
		const struct probed_file *file = &consumers[i]->probed_file;
		const char *content = file->name ? file->content(result->facts) : "";

		if (strstr(content, HOLE))
			return false;
		if (content[0])
			shortcut_write_item(shortcut, (struct shortcut_item){SHORTCUT_JOB_FILE, .mode = 0644,
									     .path = file->name, .text = content,
									     .text_bytes = strlen(content)});
	}
	write_settings(&writer, draft_open(&draft));
	if (!draft_write_pattern(&draft, SHORTCUT_SETTINGS, JOB_SETTINGS_FILE, shortcut))
		return false;
	writer.instructions = instructions_open(&draft, result->job);
	write_instructions(&writer);
	return draft_write_pattern(&draft, SHORTCUT_RESULT, NULL, shortcut);
}

void result_reserve(const char *node, uint32_t job_id)
{
	char path[PATH_MAX];
	struct error ignored;

	TEXT_FORMAT(path, RESULT_PATH_FORMAT, node, job_id);
	forbid_listing();
	file_replace(path, "", 0, 0600, &ignored);
}
