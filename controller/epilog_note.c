#include "controller/epilog_note.h"

#include <fcntl.h>
#include <slurm/slurm.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <syslog.h>
#include <time.h>
#include <unistd.h>

#include "controller/accounting.h"
#include "policy/epilog_note.h"
#include "util/child.h"
#include "util/clock.h"
#include "util/inside_job.h"

enum {
	DETACH_MS = 2000,
	MS_PER_TURN = 50,
	TURNS_OF_JOBS = 1000,
	LOOKS = 5,
	LOOK_AGAIN_MS = 1000,
	MOST_WRITERS = 4,
	WRITER_SECONDS = 300
};

/* See controller/config.c. */
extern slurm_conf_t slurm_conf;

struct writer {
	const struct actor *actor;
	struct epilog_note note;
};

/* A database that hangs, or a flood of short jobs, ties up only so many processes. The lock ends with this one. */
static bool take_a_turn(const struct state *state)
{
	for (int i = 0; i < MOST_WRITERS; i++) {
		char subject[16], path[PATH_MAX];

		TEXT_FORMAT(subject, "note%d", i);
		state_path(state, subject, "turn", path);

		int lock = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);

		if (lock >= 0 && flock(lock, LOCK_EX | LOCK_NB) == 0)
			return true;
		if (lock >= 0)
			close(lock);
	}
	return false;
}

/* Whether to look again: a short job may not be in the database yet, and another node may write over us. */
static bool look_and_write(const struct writer *writer)
{
	uint32_t id = writer->actor->job->id;
	char job[16], comment[EPILOG_COMMENT_BYTES];
	const struct slurm_row *latest = NULL;
	struct slurm_rows rows = {0};
	struct arena arena = {0};
	struct error error = {""};

	TEXT_FORMAT(job, "%u", id);

	bool looks_again = accounting_ask_job(job, false, &arena, &rows, &error);

	for (size_t i = 0; i < rows.count; i++)
		if (rows.items[i].id == id)
			latest = &rows.items[i];
	/* By its label: the plain id of an array's last task would name the whole array. */
	if (latest)
		looks_again = epilog_note_add(latest->system_comment, &writer->note, comment) &&
			      accounting_set_system_comment(latest->label, comment, &error);
	if (error.text[0])
		syslog(LOG_WARNING, "job %u: the epilog's finding was not noted in Slurm's database: %s", id,
		       error.text);
	free(rows.items);
	arena_free(&arena);
	return looks_again;
}

static void detach(void *context, int out)
{
	const struct writer *writer = context;
	const struct job *job = writer->actor->job;
	/* One switch may end a thousand small jobs at once, so jobs take turns too. */
	int64_t wait_ms = (int64_t)(job->id % TURNS_OF_JOBS + job->rank) * MS_PER_TURN;

	closelog();
	if (!take_a_turn(writer->actor->state) ||
	    child_detach(out, (unsigned)(wait_ms / 1000) + WRITER_SECONDS) != 0)
		return;
	openlog("fabric-check", 0, LOG_DAEMON);
	slurm_init(NULL);
	if (!slurm_conf.accounting_storage_type || !strstr(slurm_conf.accounting_storage_type, "slurmdbd"))
		return;
	clock_sleep_ms(wait_ms);
	for (int look = 0; look < LOOKS && look_and_write(writer); look++)
		clock_sleep_ms((LOOK_AGAIN_MS << look) + getpid() % LOOK_AGAIN_MS);
}

void epilog_note_start(const struct actor *actor, const struct finding *finding)
{
	struct writer writer = {actor, {.time = time(NULL)}};

	if (actor->state->access != STATE_WRITE || process_is_inside_job())
		return;
	TEXT_COPY(writer.note.node, actor->job->node);
	finding_describe(NULL, finding, writer.note.finding, sizeof(writer.note.finding));
	child_ask(detach, &writer, DETACH_MS, NULL, 0);
}
