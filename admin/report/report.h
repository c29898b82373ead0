/*
 * What a report knows. command.c fills it from Slurm, totals.c, faults.c and jobs.c add the records, conclude.c,
 * cables.c and racks.c compare the nodes, and each view only prints. Texts are printable ASCII. Its size follows
 * the nodes, never the records.
 */
#pragma once

#include "admin/report/period.h"
#include "policy/cluster_view.h"
#include "policy/switch_name.h"
#include "record/journal.h"

/* A code from a later version takes the place after the known ones. */
enum { CODE_OTHER = CODE_COUNT, CODE_PLACES };
enum { MOST_STEPS = 72, TOGETHER_S = 10 * MINUTE_S, OUTLIER_PERCENT = 80 };

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

struct report_filter {
	struct period period;
	const char *partition, *code_list; /* may be NULL */
	bool codes[CODE_PLACES];
};

enum node_condition {
	CONDITION_DRAINED,
	CONDITION_FAIL,
	CONDITION_OUT_OF_POLICY, /* its worst finding has the severity `drain` */
	CONDITION_WARN,
	CONDITION_UNKNOWN,
	CONDITION_OUT, /* for a reason that is not ours */
	CONDITION_PASS,
	CONDITION_NO_RECORD,
	CONDITION_COUNT
};

struct node_drain {
	int64_t since; /* 0 for none */
	size_t code;
	const char *reason;
	bool has_admins_text;
	const struct posted_port *port; /* that it is about; may be NULL */
};

struct cable_end {
	struct switch_name at;
	const char *port;
};

static inline bool cable_end_is_known(const struct cable_end *end)
{
	return switch_key(&end->at)[0];
}

/* Why a node's records don't tell the whole period. */
enum gap { GAP_NO_RECORDS, GAP_FAILURES_CUT, GAP_PASSES_CUT, GAP_HIDDEN_JOBS, GAP_NO_MODE, GAP_COUNT };

struct report_node {
	const char *name;
	bool has_records, has_records_in_period, is_out, is_selected;
	struct node_drain drain; /* ours, and now */
	enum node_condition condition;
	size_t last_code; /* behind a last verdict that is no pass */

	size_t faults, drains;
	int64_t lost_s, last_fault;
	bool fault_codes[CODE_PLACES];
	bool would_drain_codes[CODE_PLACES];
	int64_t gaps[GAP_COUNT]; /* until when; 0 for none */

	const char *group, *ofed, *rdma_core, *mode, *policy; /* the latest known, or empty */
	struct node_port {
		const char *name, *board_id, *firmware;
		int kbps;
		int64_t measured;
		struct port_cable {
			struct cable_end end, was; /* the latest known, and the one before its last move */
			size_t moves;
			int64_t moved; /* when a record first showed that move */
		} cable;
	} * ports;
	size_t port_count;
};

struct report_cause {
	size_t code, count;
	const char *nodes, *nodes_with_admins_text;
	const struct report_node *const *members, *oldest, *newest;
	size_t together; /* the most that were drained within TOGETHER_S */
	bool is_one_cause;
	struct cause_switch {
		struct switch_name at;
		size_t count;
		const char *nodes;
	} * switches; /* where they are known; the one with most nodes first */
	size_t switch_count;
};

struct report_move {
	const struct report_node *node;
	const struct node_port *port;
};

/* A rail that ends in another leaf than its rack's. */
struct report_stray {
	const struct report_node *node;
	const struct node_port *port;
	const struct switch_name *usual;
	const struct report_node *rack_first, *rack_last;
};

/* Nodes that are in service, though their last check did not pass. */
struct report_concern {
	enum node_condition condition;
	size_t code, count;
	const char *nodes;
};

/* One code that one node failed with in the period. */
struct report_fault {
	const char *node;
	size_t code, times;
	enum severity severity; /* fail or drain */
	int64_t first, last;	/* the checks that saw it */
	bool is_cleared;
};

/* What mode: enforce would have done, where the mode was another. */
struct report_forecast {
	size_t code, drains, stopped_jobs;
	int64_t lost_s;
	const char *nodes;
};

struct report_gap {
	enum gap gap;
	size_t count;
	const char *nodes;
	int64_t until;
};

struct report_version {
	const char *part, *board_id, *version, *nodes;
	size_t count;
	bool is_usual;
};

struct report_outlier {
	const struct report_node *node;
	const struct node_port *port;
	int median_kbps;
};

struct report_step {
	size_t drains, failed_checks, measurements;
	int64_t lost_s, sum_kbps, least_kbps;
};

/* The worst comes first. */
enum job_effect { JOB_STOPPED, JOB_HIT, JOB_ON_FAILING_NODE, JOB_WARNED, JOB_EFFECTS };

struct report {
	int64_t now;
	struct report_filter filter;
	struct report_node *nodes;
	size_t node_count;
	struct arena arena;

	bool has_slurm, has_budget;
	const char *slurm_problem;		   /* why not; NULL if it was not asked */
	const char *budget_problem;		   /* with Slurm; NULL if the budget is known */
	size_t cluster_size, budget, budget_spent; /* without Slurm, the size is that of the records */

	bool has_view;
	struct cluster_view view;
	const char *view_problem; /* with Slurm; NULL if there is a view */

	size_t drained, drained_shown; /* before the filters, and after */
	size_t conditions[CONDITION_COUNT], selected;
	struct report_cause *causes;
	size_t cause_count;

	const char *copies_problem; /* why records.copy_to was not read; or NULL */
	bool has_records;
	struct journal_tally tally;
	size_t repeated, checks, drains, jobs[JOB_EFFECTS];
	int64_t lost_s;
	struct code_total {
		size_t code, faults, drains;
		int64_t lost_s;
	} totals[CODE_PLACES], losses[CODE_PLACES]; /* by code; and only those that are not zero */
	size_t loss_count;
	int64_t start, end, steps_start, step_s;
	struct report_step steps[MOST_STEPS];
	size_t step_count;

	struct report_fault *faults; /* those that last come first; then by severity, code and node */
	size_t fault_count;
	bool has_forecast; /* some record's mode was not enforce */
	struct report_forecast forecast, forecast_by_code[CODE_PLACES], forecasts[CODE_PLACES]; /* as the totals */
	size_t forecast_count, most_out_at_once;
	struct report_gap gaps[GAP_COUNT];
	size_t gap_count;

	struct report_concern *concerns;
	size_t concern_count;
	const struct report_node **offenders;
	size_t offender_count;
	struct report_version *versions; /* only of parts that have several */
	size_t version_count;
	struct report_outlier *outliers;
	size_t outlier_count;

	bool knows_cables;
	struct report_move *moves; /* the latest first */
	size_t move_count;
	struct report_stray *strays;
	size_t stray_count;
};

struct report_node report_node_new(const char *name);
struct report_node *report_add_node(struct report *report, const char *name);

/* Finds the port or adds it. NULL if the node has too many. The caller frees `node->ports`. */
struct node_port *report_node_port(struct report_node *node, const char *name, struct arena *arena);

/* What the record lacks stays as it was last known. */
void report_node_update(struct report_node *node, const struct record *record, struct arena *arena);

/* Whether the filters let it through. */
bool report_wants(const struct report *report, const struct report_node *node, size_t code, int64_t time);
bool report_wants_job_of(const struct report *report, const struct record *record);

/* 0 for faults that differ only in their node. */
int report_fault_order(const struct report_fault *a, const struct report_fault *b);

size_t report_budget_left(const struct report *report);
size_t report_jobs_affected(const struct report *report);
void report_free(struct report *report);

const char *code_name(size_t place);
const char *code_remedy(size_t place);

/* As ticket_command, for the cause's oldest drain. */
bool cause_command(const struct report_cause *cause, size_t index, char command[COMMAND_BYTES]);

const char *condition_name(enum node_condition condition);

/* The nodes so far must be Slurm's, in strcmp's order. */
bool report_survey(struct report *report, const char *path, struct error *error);
void report_conclude(struct report *report);

void report_print_text(const struct report *report);
void report_write_json(const struct report *report, FILE *out);
void report_write_html(const struct report *report, FILE *out);
void report_write_metrics(const struct report *report, FILE *out);
