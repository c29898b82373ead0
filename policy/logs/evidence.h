/* What a job's output says about its end. Every text here is printable ASCII, and every list has a limit. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "policy/facts.h"

/* What a message means, whichever library printed it, from the weightiest down. policy/logs/meanings.c has a row
 * for each. */
enum log_meaning {
	MEANS_NOTHING, /* never in evidence */
	MEANS_PORT_DOWN,
	MEANS_ADAPTER_FAILED,
	MEANS_OUT_OF_MEMORY,
	MEANS_GPU_OUT_OF_MEMORY,
	MEANS_RANKS_DISAGREE,
	MEANS_CRASH,
	MEANS_KILLED_FIRST,
	MEANS_LOCKED_MEMORY,
	MEANS_REGISTRATION_FAILED,
	MEANS_LOCAL_PROTECTION,
	MEANS_BAD_ADDRESS,
	MEANS_NO_TRANSPORT,
	MEANS_NO_DEVICE,
	MEANS_INVALID_REQUEST,
	MEANS_RECEIVER_NOT_READY,
	MEANS_REMOTE_ACCESS,
	MEANS_EXCEPTION,
	MEANS_ABORTED,
	MEANS_KILLED,
	MEANS_EXITED,
	MEANS_RETRY_EXCEEDED,
	MEANS_UNREACHABLE,
	MEANS_ENDPOINT_TIMEOUT,
	MEANS_NO_PROVIDER,
	MEANS_NO_ENDPOINT,
	MEANS_CONNECT_FAILED,
	MEANS_LOW_MEMLOCK,
	MEANS_NODE_LOST,
	MEANS_FAILED_TRANSFER,
	MEANS_QUEUE_ERROR,
	MEANS_FLUSHED,
	MEANS_PEER_SILENT,
	MEANS_PEER_GONE,
	MEANS_WATCHDOG,
	MEANS_TCP_FALLBACK,
	MEANS_SETUP_WARNING,
	MEANS_TIME_LIMIT,
	MEANS_CANCELLED,
	MEANS_PORT_UP,
	LOG_MEANINGS
};

/* One end of a transfer, as printed. A text that the message lacks is empty, and a number NOT_KNOWN. */
struct log_end {
	char host[80];	  /* may be a full name, an IPoIB name or a container's id */
	char device[32];  /* "mlx5_0" */
	char address[48]; /* an IP address without port or zone. NCCL's is that of its TCP side channel. */
	char gid[48];	  /* RoCE's may read "::ffff:192.0.2.1" */
	int port;
	int lid;
	int rank; /* as the library or mpirun counts */
	int task; /* as Slurm counts: from `srun --label`, or the first that srun's own line names */
	int pid;
};

/* One message, and its repeats: those with the same meaning, hosts, devices and addresses. The rest is the first's.
 */
struct log_evidence {
	enum log_meaning meaning;
	const char *family;  /* "ucx-completion" */
	const char *library; /* "UCX" */
	const char *file;
	uint64_t line;
	uint64_t offset; /* in bytes, which orders the messages of one line too */
	uint64_t count;
	int64_t time;	  /* Unix seconds, or NOT_KNOWN. One that was printed without a zone is taken as local. */
	bool is_at_start; /* the first transfer of a connection, or the job's first collective */
	char excerpt[320];
	struct log_end reporter;
	struct log_end peer;
};

enum { MOST_EVIDENCE_OF_A_MEANING = 512 };

/* Starts as {0}. */
struct job_logs {
	struct log_evidence *evidence; /* file by file */
	size_t count;
	uint64_t left_out; /* messages that were recognised, but past the limits */
	uint64_t lines;
	struct log_parser *parser; /* the reader's own */
};

/* What the reporter did or met, to follow its name: "gave up sending". */
const char *log_meaning_words(enum log_meaning meaning);

/* For JSON: "retry-exceeded". */
const char *log_meaning_name(enum log_meaning meaning);

/* What to do about it, in whole sentences. */
const char *log_meaning_advice(enum log_meaning meaning);

/* The peer did not answer. That alone proves nothing about the fabric. */
bool log_meaning_is_timeout(enum log_meaning meaning);
