#include "admin/report/jobs.h"

#include <string.h>
#include <sys/param.h>

#include "admin/report/timeline.h"

/* Sorted as bytes, so that a job's entries come together, and a node's prolog just before its epilog. */
struct __attribute__((packed)) entry {
	uint64_t job;
	uint32_t node;
	uint16_t code;
	uint8_t is_epilog, effect;
};

/* A public copy names no job. Each of its prologs then stands for one, which the epilogs after it belong to. */
void jobs_follow(struct job_tally *tally, const struct record *record, size_t node)
{
	tally->node = (uint32_t)node;
	tally->prologs += record->event == EVENT_PROLOG;
	tally->job = record->hidden_job ? (uint64_t)(node + 1) << 32 | tally->prologs : record->job;
	if (record->event == EVENT_PAIRS)
		tally->job = 0;
}

void jobs_add_affected(struct job_tally *tally, const struct record *record)
{
	struct entry entry = {tally->job, tally->node, (uint16_t)record_code(record), record->event == EVENT_EPILOG,
			      JOB_WARNED};

	if (record->job_stopped)
		entry.effect = JOB_STOPPED;
	else if (record->verdict == VERDICT_FAIL)
		entry.effect = entry.is_epilog ? JOB_HIT : JOB_ON_FAILING_NODE;
	if (entry.job)
		sorter_add(&tally->affected, &entry, sizeof(entry));
}

void jobs_add_would_stop(struct job_tally *tally, size_t code)
{
	if (tally->job)
		sorter_add(&tally->would_stop, &(struct entry){.job = tally->job, .code = (uint16_t)code},
			   sizeof(struct entry));
}

struct count {
	struct report *report;
	struct entry last;
	enum job_effect worst; /* as the last job is counted so far */
};

static void count_affected(void *context, const char *bytes, size_t size)
{
	struct count *count = context;
	struct entry entry, last = count->last;

	count->last = *(struct entry *)memcpy(&entry, bytes, size);
	/* A fault that was there before the job did not hit it. */
	if (memcmp(&entry, &last, offsetof(struct entry, is_epilog)) == 0 && last.effect == JOB_ON_FAILING_NODE &&
	    entry.effect == JOB_HIT)
		return;
	if (entry.job == last.job)
		count->report->jobs[count->worst]--;
	count->worst = entry.job == last.job ? MIN(count->worst, entry.effect) : entry.effect;
	count->report->jobs[count->worst]++;
}

static void count_would_stop(void *context, const char *bytes, size_t size)
{
	struct count *count = context;
	uint64_t last_job = count->last.job;

	memcpy(&count->last, bytes, size);
	count->report->forecast.stopped_jobs += count->last.job != last_job;
	count->report->forecast_by_code[count->last.code].stopped_jobs += count->last.job != last_job;
}

bool jobs_finish(struct job_tally *tally, struct report *report, struct error *error)
{
	bool is_counted = sorter_finish(&tally->affected, count_affected, &(struct count){.report = report}, error);

	return sorter_finish(&tally->would_stop, count_would_stop, &(struct count){.report = report}, error) &&
	       is_counted;
}
