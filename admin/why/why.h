/* What `fabric-check why` has gathered from its three sources, and what it could not get. */
#pragma once

#include "admin/cli/options.h"
#include "policy/why/answer.h"

struct why {
	const struct options *options;
	char label[48]; /* of the job; empty without one */
	struct slurm_rows rows;
	struct why_job job;
	struct why_nodes nodes;
	struct job_logs logs;
	struct log_verdict verdict;
	struct named_address *addresses;
	size_t address_count;
	struct source {
		bool was_read;	    /* in whole or in part */
		char lacking[1024]; /* as "WHAT (WHY)"; or empty */
	} sources[CLUE_SOURCES];
	struct arena arena;
};

void why_note_lack(struct why *why, enum clue_source source, const char *format, ...) PRINTF_LIKE(3);

/* These fail only where the command can't go on. A source that is merely absent is noted as lacking. */
bool why_choose_job(struct why *why, struct error *error);
void why_ask_slurm(struct why *why);
bool why_read_logs(struct why *why, struct error *error);
bool why_read_records(struct why *why, struct error *error);

/* Asks the name service for the hosts of the logs' addresses. */
void why_name_addresses(struct why *why);

void why_print_text(const struct why *why, const struct answer *answer);
void why_print_json(const struct why *why, const struct answer *answer);
