#include "probe/ucx/report.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "util/array.h"
#include "util/error.h"
#include "util/log.h"
#include "util/memory.h"

#define STARTED "fabric-check trial started"
#define ENDED "fabric-check trial ended "

void ucx_report_start(void)
{
	/* UCX logs to standard output, and an abort must not lose that. */
	setvbuf(stdout, NULL, _IOLBF, 0);
	puts(STARTED);
}

void ucx_report_end(enum probe_outcome outcome, const char *detail)
{
	printf("\n" ENDED "%d %s\n", (int)outcome, detail);
	fflush(stdout);
	_exit(0);
}

/* A neighbouring job can fill /dev/shm or the memory, and a user may lack rights or locked memory. */
static bool speaks_of_a_lack(const char *text)
{
	/* The last is any refusal by mlx5 firmware through DEVX, that for want of queue pairs included. */
	static const char *const in_other_words[] = {"out of memory",	    "not enough memory",
						     "shared memory error", "failed to map segment",
						     "max locked memory",   "remote i/o error"};

	for (int number = 1; number <= EHWPOISON; number++)
		if (error_is_ours(number) && strcasestr(text, strerror(number)))
			return true;
	for (size_t i = 0; i < COUNT_OF(in_other_words); i++)
		if (strcasestr(text, in_other_words[i]))
			return true;
	return false;
}

struct transcript {
	bool started, lacked;
	const char *ending, *error, *warning;
};

static const char *text_after(const char *line, const char *mark)
{
	const char *at = strstr(line, mark);

	return at ? at + strlen(mark) + strspn(at + strlen(mark), " ") : NULL;
}

static struct transcript read_transcript(char *text)
{
	struct transcript transcript = {.lacked = speaks_of_a_lack(text)};
	char *rest;

	for (char *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
		log_verbose("UCX: %s", line);
		transcript.started |= text_equal(line, STARTED);
		if (text_starts(line, ENDED))
			transcript.ending = line + strlen(ENDED);
		if (!transcript.error)
			transcript.error = text_after(line, "UCX  ERROR");
		if (!transcript.error &&
		    (strstr(line, "Assertion") || strstr(line, "Fatal:") || strstr(line, "symbol lookup error")))
			transcript.error = strstr(line, "] ") ? text_after(line, "] ") : line;
		if (!transcript.warning)
			transcript.warning = text_after(line, "UCX  WARN");
	}
	return transcript;
}

static bool is_its_own_crash(const struct child *child)
{
	return child->end == CHILD_CRASHED && (child->cause == SIGSEGV || child->cause == SIGABRT ||
					       child->cause == SIGILL || child->cause == SIGFPE);
}

struct probe_result ucx_report_read(const struct child *child)
{
	char *text = memory_check(strndup(child->length ? child->output : "", child->length)), *detail = "";
	struct probe_result result = {0};
	struct transcript said = read_transcript(text);
	const char *quote = said.error ? said.error : said.warning;

	if (said.ending) {
		long outcome = strtol(said.ending, &detail, 10);

		/* An ending that UCX's own output has garbled says nothing of the node. */
		result.outcome = outcome > PROBE_NOT_RUN && outcome <= PROBE_REFUSED ? (enum probe_outcome)outcome
										     : PROBE_INCONCLUSIVE;
	} else if (said.started && (is_its_own_crash(child) || (child->end == CHILD_EXITED && said.error))) {
		result.outcome = PROBE_FAILED;
		detail = child->cause ? strsignal(child->cause) : "it ended early";
	}
	if (result.outcome >= PROBE_FAILED) {
		detail += strspn(detail, " ");
		if (quote)
			TEXT_FORMAT(result.detail, "%.160s (%s)", quote, detail);
		else
			TEXT_COPY(result.detail, detail);
		if (said.lacked && result.outcome == PROBE_FAILED)
			result.outcome = PROBE_INCONCLUSIVE;
	}
	free(text);
	return result;
}
