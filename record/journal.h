/*
 * A node's records, which outlast a reboot: one JSON object a line. See docs/reference/records.md for the fields.
 *
 * Each kind of record has a file of its own, so that a stream of one kind can't push another out. A full file is
 * set aside once, as .1. The files are root's alone, as they name jobs; each has a public copy that names none.
 * A crash or a full disk costs at most the line being written.
 */
#pragma once

#include <limits.h>
#include <stdio.h>

#include "policy/policy.h"

#define JOURNAL_DIRECTORY "/var/lib/fabric-check"
#define JOURNAL_PUBLIC_PREFIX "public."

enum { JOURNAL_FORMAT = 1, JOURNAL_FILE_BYTES = 1024 * 1024, JOURNAL_LINE_BYTES = 64 * 1024 };
enum { RECORD_TEXT_BYTES = 256 };

enum event { EVENT_PROLOG, EVENT_EPILOG, EVENT_HEALTH, EVENT_RESUME, EVENT_PAIRS, EVENT_OTHER };

extern const char *const event_names[]; /* ends with NULL */

/* Those up to JOURNAL_FAILURES hold failures, and the others none. */
enum journal_file { JOURNAL_EVENTS, JOURNAL_FAILURES, JOURNAL_NEWS, JOURNAL_ROUTINE, JOURNAL_FILES };

/*
 * Texts that were read or copied are never NULL; in a record to be written, those of a cable may be. Codes stay
 * text, since a later version may write one that this does not know. Each member has a row in journal_fields.c.
 */
struct record {
	int64_t time;
	int64_t began; /* of an epilog: when the prolog read the counters; or 0 */
	const char *node, *group, *partition;
	enum event event;
	uint32_t job;	     /* 0 for none */
	uint32_t hidden_job; /* in a public copy, in place of `job`: it only puts one second's records in order */
	const char *level, *mode, *policy;
	enum verdict verdict;
	bool drained, resumed, job_stopped;
	bool probation;			  /* with `resumed`: nothing has shown its path to be mended */
	bool would_drain, would_stop_job; /* under mode: enforce */
	int64_t failures_cut, passes_cut; /* the node has dropped such records up to this time; or 0 */
	bool proved;			  /* transfers with other nodes passed on every rail */
	const char *ofed, *rdma_core;
	struct record_finding {
		const char *code, *severity, *port, *message;
		bool is_shared; /* of the job's nodes together, and not held against this one */
	} * findings;
	size_t finding_count;
	struct record_port {
		const char *port, *state, *board_id, *firmware;
		int kbps; /* between nodes; may be NOT_KNOWN */
		struct record_growth {
			const char *counter;
			int64_t growth; /* over the job */
		} * growths;
		size_t growth_count;
		struct record_cable { /* see policy/cable.h */
			const char *interface, *pci, *slot, *hardware_address, *gid, *ip;
			const char *switch_name, *switch_id, *switch_port, *serial;
			int lid;	/* or 0 */
			int64_t learnt; /* or 0 */
		} cable;
		bool drops_known, errors_known; /* over the job: no growth then means none */
	} * ports;
	size_t port_count;
};

/* The state of a port that the node had, and that a rule now misses. */
#define RECORD_PORT_GONE "Gone"

/* Its texts lie in `cable`. */
struct record_cable record_cable_of(const struct cable *cable);

/* The other way, from a record that was read. */
struct cable record_cable_ends(const struct record_cable *recorded);

/* Of what the record says, less when and for which job. */
uint64_t record_hash(const struct record *record);

struct json_object *record_to_json(const struct record *record);

/* False if it is no record that we know. Its texts lie in `root`, where they are cut and made printable. */
bool record_from_json(struct json_object *root, struct arena *arena, struct record *record);

/* Every field, as bytes that only this process reads back. Returns their number; `out` may be NULL to learn it. */
size_t record_pack(const struct record *record, char *out);

/* The record's texts lie in `bytes`. */
void record_unpack(const char *bytes, struct arena *arena, struct record *record);

struct record record_copy(const struct record *record, struct arena *arena);

/* An epilog looks only at the links, so one that found nothing does not say that the node is well. */
bool record_gives_verdict(const struct record *record);

/* Whether the node is failing after this record. */
bool record_leaves_failing(const struct record *record, bool was_failing);

/* `is_repeat`: it has the hash of the last record of its event. */
enum journal_file journal_file_for(const struct record *record, bool is_repeat, bool was_failing);

struct journal_paths {
	char whole[PATH_MAX], public[PATH_MAX];
};

struct journal_paths journal_paths(const char *folder, const char *node, enum journal_file file, bool is_older);

/* Fails with EINVAL for a FIFO or a device, which would hold up the health check. */
FILE *journal_open(const char *path);

bool journal_append(const char *folder, const struct record *record, enum journal_file file, struct error *error);

/* A record's two lines, with the holes of util/shortcut/holes.h for what names its job and its time. */
struct journal_pattern {
	char *whole, *public; /* the caller frees them */
};

struct journal_pattern journal_pattern_of(const struct record *record);

/* As a shortcut's items, for the node's routine records. */
void journal_write_pattern(const struct journal_pattern *pattern, const char *node, FILE *shortcut);

struct journal_tally {
	size_t read, skipped; /* torn, or of an unknown format */
};

/* The record lasts until the call returns. Its texts are printable ASCII, and fit RECORD_TEXT_BYTES. */
typedef void record_visitor(void *context, const struct record *record);

void journal_read_stream(FILE *stream, record_visitor *visit, void *context, struct journal_tally *tally);

struct journal_span {
	int64_t since, until;
};

/* Only for a file that a node wrote. Parses just the records of that time, and the last before it. */
void journal_read_span(FILE *stream, const struct journal_span *span, record_visitor *visit, void *context,
		       struct journal_tally *tally);

typedef void journal_file_visitor(void *context, FILE *stream);

/* Those of one node's files that exist, or their public copies. False if one could not be read. */
bool journal_visit_files(const char *folder, const char *node, journal_file_visitor *visit, void *context,
			 struct error *error);

/* The same files' records, in order of time. */
bool journal_read_node(const char *folder, const char *node, record_visitor *visit, void *context,
		       struct journal_tally *tally);

/* How many nodes have a file NODE.SUBJECT.KIND that matches the glob: 0, 1, or 2 for more. `node` gets one. */
int journal_nodes_in(const char *folder, const char *glob, char *node, size_t size);
