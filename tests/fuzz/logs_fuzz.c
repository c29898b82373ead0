/* Whatever a job printed, the evidence is printable, and only a link's own event confirms the fabric. */
#include "policy/logs/meanings.h"
#include "probe/logs/reader.h"
#include "tests/fuzz/support.h"

static bool is_printable_end(const struct log_end *end)
{
	return is_one_line(end->host) && is_one_line(end->device) && is_one_line(end->address) &&
	       is_one_line(end->gid);
}

void fuzz(char *input, size_t size)
{
	struct job_logs logs = {0};
	struct log_verdict verdict;
	struct error error;

	if (!job_logs_read(&logs, file_with(input, size), LOG_NAMED_BY_SLURM, &error))
		REQUIRE(is_one_line(error.text) && logs.count == 0);
	for (size_t i = 0; i < logs.count; i++) {
		const struct log_evidence *evidence = &logs.evidence[i];

		REQUIRE(evidence->meaning != MEANS_NOTHING && evidence->line >= 1 && evidence->line <= logs.lines);
		REQUIRE(evidence->excerpt[0] && is_one_line(evidence->excerpt));
		REQUIRE(is_printable_end(&evidence->reporter) && is_printable_end(&evidence->peer));
	}
	log_verdict_reach(&logs, &verdict);
	REQUIRE(verdict.advice[0] && verdict.deciding <= verdict.count && (verdict.deciding || !verdict.count));
	if (verdict.is_confirmed) {
		REQUIRE(verdict.cause != JOB_CAUSE_UNKNOWN);
		REQUIRE(verdict.cause != JOB_CAUSE_FABRIC ||
			meanings[verdict.evidence[0]->meaning].weight == WEIGHT_LINK);
	}
	log_verdict_free(&verdict);
	job_logs_free(&logs);
}
