/* One line of an answer's evidence, and how each source gives its own. */
#pragma once

#include "policy/why/resolve.h"

enum clue_source { SOURCE_SLURM, SOURCE_RECORDS, SOURCE_LOG, CLUE_SOURCES };

enum clue_kind {
	CLUE_LINK_FAILED, /* under the job: it went down, or its adapter hung */
	CLUE_LINK_ERRORS,
	CLUE_FAULT_AT_START,
	CLUE_STOPPED, /* we requeued, held or cancelled the job before it began */
	CLUE_RDMA_IDLE,
	CLUE_LOG_LINE,
	CLUE_LINKS_CLEAN,
	CLUE_START, /* how one of several ended, or one that Slurm ended */
};

struct clue {
	enum clue_kind kind;
	enum clue_source source;
	const char *name;	       /* for JSON: a finding's code, a message's meaning, or the like */
	const struct job_start *start; /* NULL where it is not known */
	int64_t time;		       /* when it was printed or found; or 0 */
	const char *text;
	struct place place, peer;
	const char *switch_name, *switch_port; /* may be NULL */
	enum code code;			       /* may be CODE_COUNT */
	const struct log_evidence *line;       /* with CLUE_LOG_LINE */
	bool is_severe;			       /* errors so many that transfers fail */
	bool node_was_drained;
	bool decides;
};

/* Starts as {0}. */
struct clues {
	struct clue *items;
	size_t count;
	struct arena arena;
};

/* The pointer lasts until the next is added. */
struct clue *clues_add(struct clues *clues, struct clue clue, const char *format, ...) PRINTF_LIKE(3);
void clues_free(struct clues *clues);

/* In this order: Slurm's repeat nothing that the records have told. */
void clues_from_records(const struct why_case *of, const struct job_start *start, struct clues *clues);
void clues_from_slurm(const struct why_case *of, struct clues *clues);

/* Returns how many lines were past its limit. */
size_t clues_from_logs(const struct resolver *resolver, struct clues *clues);

/* Adds that no link dropped, or also that none counted an error, only if every port's epilog shows it. */
void clues_add_clean_links(const struct why_case *of, const struct job_start *start, struct clues *clues);

/* The start's nodes that have no record of its end. The caller frees them. */
struct names nodes_without_epilog(const struct why_case *of, const struct job_start *start);
