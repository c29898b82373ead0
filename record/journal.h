/*
 * A node's records, which outlast a reboot: one JSON object a line. See docs/records.md for the fields.
 *
 * A record that says the same as the one before goes to NODE.routine.jsonl, and any other to NODE.events.jsonl, so
 * that a stream of short jobs can't push the history out. Each file is set aside once, as .1, when it is full.
 * A crash or a full disk costs at most the line being written.
 */
#pragma once

#include <stdio.h>

#include "policy/policy.h"

#define JOURNAL_DIRECTORY "/var/lib/fabric-check"

enum { JOURNAL_FORMAT = 1, JOURNAL_FILE_BYTES = 1024 * 1024, JOURNAL_LINE_BYTES = 64 * 1024 };
enum { RECORD_TEXT_BYTES = 256 };

enum event { EVENT_PROLOG, EVENT_EPILOG, EVENT_HEALTH, EVENT_RESUME, EVENT_PAIRS, EVENT_OTHER };

extern const char *const event_names[]; /* ends with NULL */

/*
 * Texts are never NULL. Codes stay text, since a later version may write one that this does not know. Each member
 * has a row in journal_fields.c.
 */
struct record {
	int64_t time;
	const char *node, *group, *partition;
	enum event event;
	uint32_t job; /* 0 for none */
	const char *level;
	enum verdict verdict;
	bool drained, resumed, job_stopped;
	bool proved; /* transfers with other nodes passed on every rail */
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
	} * ports;
	size_t port_count;
};

/* Of what the record says, less when and for which job. */
uint64_t record_hash(const struct record *record);

struct json_object *record_to_json(const struct record *record);

/* False if it is no record that we know. Its texts lie in `root`, where they are cut and made printable. */
bool record_from_json(struct json_object *root, struct arena *arena, struct record *record);

/* Every field, as bytes that only this process reads back. Returns their number; `out` may be NULL to learn it. */
size_t record_pack(const struct record *record, char *out);

/* The record's texts lie in `bytes`. */
void record_unpack(const char *bytes, struct arena *arena, struct record *record);

bool journal_append(const char *folder, const struct record *record, bool is_routine, struct error *error);

struct journal_tally {
	size_t read, skipped; /* torn, or of an unknown format */
};

/* The record lasts until the call returns. Its texts are printable ASCII, and fit RECORD_TEXT_BYTES. */
typedef void record_visitor(void *context, const struct record *record);

void journal_read_stream(FILE *stream, record_visitor *visit, void *context, struct journal_tally *tally);

typedef void journal_file_visitor(void *context, FILE *stream);

/* Opens those of one node's files that exist. */
void journal_visit_files(const char *folder, const char *node, journal_file_visitor *visit, void *context);

/* All of one node's files. Each is in order of time, but the routine ones come after the events. */
void journal_read_node(const char *folder, const char *node, record_visitor *visit, void *context,
		       struct journal_tally *tally);
