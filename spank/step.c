#include "spank/step.h"

#include <fcntl.h>
#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "spank/environment.h"
#include "util/contract.h"

#define SAID_VARIABLE "SLURM_FABRIC_CHECK_SAID"

static int result_fd = -1;

static const char *node_name(void)
{
	const char *name = getenv("SLURMD_NODENAME");

	return name ? name : "this node";
}

static uint32_t job_id(spank_t spank)
{
	uint32_t id = 0;

	spank_get_item(spank, S_JOB_ID, &id);
	return id;
}

static void result_path(spank_t spank, char path[PATH_MAX])
{
	snprintf(path, PATH_MAX, RESULT_PATH_FORMAT, node_name(), job_id(spank));
}

void step_open_result(spank_t spank)
{
	char path[PATH_MAX];
	struct stat status;

	result_path(spank, path);
	result_fd = open(path, O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
	if (result_fd >= 0 &&
	    (fstat(result_fd, &status) < 0 || !S_ISREG(status.st_mode) || status.st_uid != geteuid())) {
		close(result_fd);
		result_fd = -1;
	}
}

void step_remove_result(spank_t spank)
{
	char path[PATH_MAX];

	result_path(spank, path);
	unlink(path);
}

static char *after(char *line, const char *instruction)
{
	return strncmp(line, instruction, strlen(instruction)) == 0 ? line + strlen(instruction) : NULL;
}

static char *read_result(void)
{
	char *content = result_fd < 0 ? NULL : calloc(1, RESULT_MOST_BYTES + 1);

	if (content && pread(result_fd, content, RESULT_MOST_BYTES, 0) > 0 && after(content, RESULT_HEADER))
		return content;
	free(content);
	return NULL;
}

/* Steps may start together, so the one that marks the line as said is the one that says it. */
static bool claim_line(off_t offset)
{
	char now[sizeof(RESULT_WARN)] = "";
	size_t length = strlen(RESULT_WARN);
	bool is_ours = flock(result_fd, LOCK_EX | LOCK_NB) == 0 && pread(result_fd, now, length, offset) > 0 &&
		       strcmp(now, RESULT_WARN) == 0 && pwrite(result_fd, RESULT_SAID, length, offset) > 0;

	flock(result_fd, LOCK_UN);
	return is_ours;
}

/* Steps inherit from the batch script, so what it has said need not be said again on other nodes. */
static void warn_once(spank_t spank, const char *text, off_t offset)
{
	char job[16], said_in[16] = "";

	snprintf(job, sizeof(job), "%u", job_id(spank));
	spank_getenv(spank, SAID_VARIABLE, said_in, sizeof(said_in));
	if (strcmp(said_in, job) != 0 && claim_line(offset)) {
		slurm_spank_log("fabric-check: %s", text);
		spank_setenv(spank, SAID_VARIABLE, job, 1);
	}
}

static void apply_lines(spank_t spank, char *content)
{
	char *rest, *text, *equals;

	for (char *line = strtok_r(content, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
		if ((text = after(line, RESULT_SET)) && (equals = strchr(text, '='))) {
			*equals = '\0';
			environment_offer(spank, text, equals + 1);
		} else if ((text = after(line, RESULT_WARN))) {
			warn_once(spank, text, line - content);
		}
	}
}

/* With no program to choose a speaker, it is a step's first node, or one that fares worse than the batch host. */
static bool should_report_absence(spank_t spank)
{
	char inherited[16];
	uint32_t node_id = 0;

	if (spank_getenv(spank, VERDICT_VARIABLE, inherited, sizeof(inherited)) == ESPANK_SUCCESS)
		return strcmp(inherited, "unknown") != 0;
	spank_get_item(spank, S_JOB_NODEID, &node_id);
	return node_id == 0;
}

void step_apply_result(spank_t spank)
{
	char *content = read_result();

	if (!content && should_report_absence(spank))
		slurm_spank_log(
			"fabric-check: %s: internal the check left no result, see slurmd's log; the job runs",
			node_name());
	environment_remove_inherited(spank);
	spank_unsetenv(spank, VERDICT_VARIABLE);
	spank_unsetenv(spank, LEVEL_VARIABLE);
	if (content) {
		apply_lines(spank, content);
	} else {
		environment_offer(spank, VERDICT_VARIABLE, "unknown");
		environment_offer(spank, LEVEL_VARIABLE, "off");
	}
	free(content);
	if (result_fd >= 0)
		close(result_fd);
	result_fd = -1;
}
