/* The second source: the job's output, as the caller or Slurm names it. */
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "admin/why/why.h"
#include "probe/logs/reader.h"

/* Slurm's %N is the batch node's short host name, which need not be its name in Slurm. */
static const char *find_path(struct why *why, const char *pattern)
{
	const struct names *nodes = &why->job.starts[why->job.start_count - 1].nodes;
	char path[PATH_MAX], first[PATH_MAX] = "", host[LONGEST_NODE_NAME];

	for (size_t i = 0; i < 2 * nodes->count; i++) {
		const struct why_node *node = why_nodes_find(&why->nodes, nodes->items[i / 2]);
		const char *name = i % 2 ? node->host_name : node->name;

		TEXT_FORMAT(host, "%.*s", (int)strcspn(name, "."), name);
		slurm_row_output_path(why->job.row, pattern, host, path, sizeof(path));
		if (!text_equal(path, first) && access(path, F_OK) == 0)
			return arena_text(&why->arena, path);
		if (i == 0)
			TEXT_COPY(first, path);
	}
	return arena_text(&why->arena, first);
}

/* A later job may have written to the same file, and a file of that name may be an earlier one's. */
static void read_from_slurm(struct why *why, const char *path)
{
	const struct why_job *job = &why->job;
	struct stat status;
	struct error error;
	bool is_file = stat(path, &status) == 0 && S_ISREG(status.st_mode);

	if (is_file && status.st_mtime < job->starts->began - HOOK_SLACK_S) {
		why_note_lack(why, SOURCE_LOG, "the job's output (%.400s is older than the job)", path);
	} else if (!job_logs_read(&why->logs, path, LOG_NAMED_BY_SLURM, &error)) {
		why_note_lack(why, SOURCE_LOG, "the job's output (%s; give it with --log FILE)", error.text);
	} else {
		why->sources[SOURCE_LOG].was_read = true;
		if (is_file && status.st_mtime > job_start_end(&job->starts[job->start_count - 1]) + HOOK_SLACK_S)
			why_note_lack(why, SOURCE_LOG,
				      "an output that is surely this job's (%.400s was written to after it)", path);
	}
}

static void read_what_slurm_names(struct why *why)
{
	const struct slurm_row *row = why->job.row;

	if (!row || !why->job.start_count || text_equal(row->output, ROW_NO_OUTPUT)) {
		why_note_lack(why, SOURCE_LOG, "the job's output (%s)",
			      !row ? "give it with --log FILE"
			      : !why->job.start_count
				      ? "Slurm knows of no start of the job"
				      : "Slurm keeps none for srun or salloc; give it with --log FILE");
		return;
	}

	const char *output = find_path(why, row->output),
		   *errors = row->errors[0] ? find_path(why, row->errors) : output;

	read_from_slurm(why, output);
	if (!text_equal(errors, output))
		read_from_slurm(why, errors);
}

bool why_read_logs(struct why *why, struct error *error)
{
	const struct options *options = why->options;

	for (size_t i = 0; i < options->log_count; i++) {
		if (!job_logs_read(&why->logs, options->logs[i], LOG_NAMED_BY_CALLER, error))
			return false;
		why->sources[SOURCE_LOG].was_read = true;
	}
	if (!options->log_count)
		read_what_slurm_names(why);
	return true;
}
