#include "policy/logs/meanings.h"

#define WAS_KILLED                                                                                                 \
	"The kernel does that when memory runs out. Compare MaxRSS in `sacct` with what the job asked for."
#define RAISE_MEMLOCK                                                                                              \
	"Check that `ulimit -l` says unlimited inside the job, and inside its container if it has one."
#define CHECK_SELECTION                                                                                            \
	"Check the transports and devices that the job selects, such as UCX_TLS, UCX_NET_DEVICES, FI_PROVIDER or " \
	"--mca btl."
#define READ_LAST_WORDS "Read what that process printed last."
#define NO_ANSWER                                                                                                  \
	"A timeout shows only that no answer came: a link, congestion, an address or a dead peer can each cause "  \
	"it. Submit the job again, and if it recurs ask an admin to read the ports' counters."
#define FIND_FIRST                                                                                                 \
	"These errors usually follow another. Look for it in the output of every rank, or run again with "         \
	"NCCL_DEBUG=WARN or UCX_LOG_LEVEL=diag."

const struct meaning meanings[LOG_MEANINGS] = {
	[MEANS_NOTHING] = {"nothing", JOB_CAUSE_UNKNOWN, WEIGHT_NONE, CONFIRMED_NEVER, false, "", ""},
	[MEANS_PORT_DOWN] =
		{"port-down", JOB_CAUSE_FABRIC, WEIGHT_LINK, CONFIRMED_BY_FAILURE, false, "saw its port go down",
		 "Submit the job again without that node, and ask an admin to check its cable and switch port."},
	[MEANS_ADAPTER_FAILED] =
		{"adapter-failed", JOB_CAUSE_FABRIC, WEIGHT_LINK, CONFIRMED_BY_FAILURE, false,
		 "had a fatal error of its adapter",
		 "Submit the job again without that node, and ask an admin to read its kernel log."},
	[MEANS_OUT_OF_MEMORY] = {"out-of-memory", JOB_CAUSE_APPLICATION, WEIGHT_MEMORY, CONFIRMED_ALONE, false,
				 "ran out of memory", "Ask Slurm for more memory (--mem), or use less."},
	[MEANS_GPU_OUT_OF_MEMORY] = {"gpu-out-of-memory", JOB_CAUSE_APPLICATION, WEIGHT_MEMORY, CONFIRMED_ALONE,
				     false, "ran out of GPU memory",
				     "Use less GPU memory, for example with a smaller batch."},
	[MEANS_RANKS_DISAGREE] = {"ranks-disagree", JOB_CAUSE_APPLICATION, WEIGHT_DISAGREEMENT, CONFIRMED_ALONE,
				  false, "disagreed with another rank about a collective",
				  "Make every rank call the same collectives, with the same sizes and settings."},
	[MEANS_CRASH] = {"crash", JOB_CAUSE_APPLICATION, WEIGHT_CRASH, CONFIRMED_ALONE, false, "crashed",
			 "Debug the process that crashed; its backtrace or core file shows where."},
	[MEANS_KILLED_FIRST] = {"killed-first", JOB_CAUSE_APPLICATION, WEIGHT_CRASH, CONFIRMED_NEVER, false,
				"was the first to end, by SIGKILL", WAS_KILLED},
	[MEANS_LOCKED_MEMORY] = {"locked-memory", JOB_CAUSE_SETUP, WEIGHT_REGISTRATION, CONFIRMED_BY_FAILURE, false,
				 "reached its limit of locked memory", RAISE_MEMLOCK},
	[MEANS_REGISTRATION_FAILED] = {"registration-failed", JOB_CAUSE_SETUP, WEIGHT_REGISTRATION, CONFIRMED_NEVER,
				       false, "could not set up memory or queues on its adapter",
				       RAISE_MEMLOCK " If it does, run `fabric-check check` on that node."},
	[MEANS_LOCAL_PROTECTION] = {"local-protection", JOB_CAUSE_SETUP, WEIGHT_SETUP, CONFIRMED_NEVER, true,
				    "had a local protection error",
				    "The adapter could not use the job's memory. With GPUs, ask an admin to check "
				    "PCIe ACS and the IOMMU."},
	[MEANS_BAD_ADDRESS] = {"bad-address", JOB_CAUSE_SETUP, WEIGHT_SETUP, CONFIRMED_NEVER, true,
			       "could not set up a connection",
			       "Check the GID index and the devices that the job sets, such as NCCL_IB_GID_INDEX "
			       "or UCX_IB_GID_INDEX."},
	[MEANS_NO_TRANSPORT] = {"no-transport", JOB_CAUSE_SETUP, WEIGHT_SETUP, CONFIRMED_ALONE, false,
				"had no transport in common with its peer", CHECK_SELECTION},
	[MEANS_NO_DEVICE] =
		{"no-device", JOB_CAUSE_SETUP, WEIGHT_SETUP, CONFIRMED_NEVER, false, "could not use an adapter",
		 "Run `fabric-check check` on that node. In a container, check that /dev/infiniband is there."},
	[MEANS_INVALID_REQUEST] = {"invalid-request", JOB_CAUSE_SETUP, WEIGHT_REFUSAL, CONFIRMED_NEVER, true,
				   "had a request refused as invalid",
				   "Check that both ends have the same MTU, libraries and settings."},
	[MEANS_RECEIVER_NOT_READY] =
		{"receiver-not-ready", JOB_CAUSE_APPLICATION, WEIGHT_REFUSAL, CONFIRMED_NEVER, true,
		 "found its receiver not ready",
		 "The peer answered, but posted no receive in time. Look for a rank that stalled."},
	[MEANS_REMOTE_ACCESS] = {"remote-access", JOB_CAUSE_APPLICATION, WEIGHT_REFUSAL, CONFIRMED_NEVER, true,
				 "was refused access to its peer's memory",
				 "Look for a buffer that was freed while in use, or for a rank that ended early."},
	[MEANS_EXCEPTION] = {"exception", JOB_CAUSE_APPLICATION, WEIGHT_EXCEPTION, CONFIRMED_NEVER, false,
			     "raised an exception", "Read the traceback above that line."},
	[MEANS_ABORTED] = {"aborted", JOB_CAUSE_APPLICATION, WEIGHT_END, CONFIRMED_NEVER, false, "aborted",
			   READ_LAST_WORDS},
	[MEANS_KILLED] = {"killed", JOB_CAUSE_APPLICATION, WEIGHT_END, CONFIRMED_NEVER, false, "was killed",
			  WAS_KILLED},
	[MEANS_EXITED] = {"exited", JOB_CAUSE_APPLICATION, WEIGHT_EXIT, CONFIRMED_NEVER, false,
			  "exited with an error", READ_LAST_WORDS},
	[MEANS_RETRY_EXCEEDED] = {"retry-exceeded", JOB_CAUSE_FABRIC, WEIGHT_TIMEOUT, CONFIRMED_NEVER, true,
				  "gave up sending", NO_ANSWER},
	[MEANS_UNREACHABLE] = {"unreachable", JOB_CAUSE_FABRIC, WEIGHT_TIMEOUT, CONFIRMED_NEVER, true,
			       "got no answer while connecting", NO_ANSWER},
	[MEANS_ENDPOINT_TIMEOUT] = {"endpoint-timeout", JOB_CAUSE_FABRIC, WEIGHT_TIMEOUT, CONFIRMED_NEVER, true,
				    "gave up waiting for an answer", NO_ANSWER},
	[MEANS_NO_PROVIDER] = {"no-provider", JOB_CAUSE_SETUP, WEIGHT_SETUP_ECHO, CONFIRMED_NEVER, false,
			       "could not start its network layer", CHECK_SELECTION},
	[MEANS_NO_ENDPOINT] = {"no-endpoint", JOB_CAUSE_SETUP, WEIGHT_SETUP_ECHO, CONFIRMED_NEVER, false,
			       "could not create an endpoint", CHECK_SELECTION},
	[MEANS_CONNECT_FAILED] =
		{"connect-failed", JOB_CAUSE_SETUP, WEIGHT_SETUP_ECHO, CONFIRMED_NEVER, false,
		 "could not connect over TCP",
		 "Check the interface that the job uses for TCP, such as NCCL_SOCKET_IFNAME, and any firewall."},
	[MEANS_LOW_MEMLOCK] = {"low-memlock", JOB_CAUSE_SETUP, WEIGHT_LOW_LIMIT, CONFIRMED_NEVER, false,
			       "found its limit of locked memory too low", RAISE_MEMLOCK},
	[MEANS_NODE_LOST] = {"node-lost", JOB_CAUSE_UNKNOWN, WEIGHT_NODE_LOST, CONFIRMED_NEVER, false,
			     "lost a node of the job",
			     "Submit the job again, and ask an admin why the node stopped answering."},
	[MEANS_FAILED_TRANSFER] = {"failed-transfer", JOB_CAUSE_UNKNOWN, WEIGHT_SYMPTOM, CONFIRMED_NEVER, true,
				   "had a transfer fail", FIND_FIRST},
	[MEANS_QUEUE_ERROR] = {"queue-error", JOB_CAUSE_UNKNOWN, WEIGHT_SYMPTOM, CONFIRMED_NEVER, true,
			       "had an error on a queue", FIND_FIRST},
	[MEANS_FLUSHED] = {"flushed", JOB_CAUSE_UNKNOWN, WEIGHT_SYMPTOM, CONFIRMED_NEVER, true,
			   "had a transfer flushed from a failed queue", FIND_FIRST},
	[MEANS_PEER_SILENT] = {"peer-silent", JOB_CAUSE_UNKNOWN, WEIGHT_SYMPTOM, CONFIRMED_NEVER, true,
			       "stopped getting answers", FIND_FIRST},
	[MEANS_PEER_GONE] = {"peer-gone", JOB_CAUSE_UNKNOWN, WEIGHT_SYMPTOM, CONFIRMED_NEVER, false,
			     "had its connection closed", FIND_FIRST},
	[MEANS_WATCHDOG] = {"watchdog", JOB_CAUSE_UNKNOWN, WEIGHT_SYMPTOM, CONFIRMED_NEVER, true,
			    "timed out waiting in a collective",
			    "The ranks that print this were waiting. Look for one that does not, and run again "
			    "with NCCL_DEBUG=WARN."},
	[MEANS_TCP_FALLBACK] = {"tcp-fallback", JOB_CAUSE_SETUP, WEIGHT_HARMLESS, CONFIRMED_NEVER, false,
				"used TCP instead of RDMA",
				"That is slow, but not fatal. Check that the job sees libibverbs and "
				"/dev/infiniband, and that NCCL_IB_DISABLE is unset."},
	[MEANS_SETUP_WARNING] = {"setup-warning", JOB_CAUSE_SETUP, WEIGHT_HARMLESS, CONFIRMED_NEVER, false,
				 "warned of a device, transport or version that it can't use", CHECK_SELECTION},
	[MEANS_TIME_LIMIT] = {"time-limit", JOB_CAUSE_UNKNOWN, WEIGHT_CANCELLATION, CONFIRMED_NEVER, false,
			      "reached the time limit", "The job was slow, hung, or needs a longer --time."},
	[MEANS_CANCELLED] = {"cancelled", JOB_CAUSE_UNKNOWN, WEIGHT_CANCELLATION, CONFIRMED_NEVER, false,
			     "was cancelled", "`sacct` shows who cancelled the job."},
	[MEANS_PORT_UP] = {"port-up", JOB_CAUSE_UNKNOWN, WEIGHT_NONE, CONFIRMED_NEVER, false,
			   "saw its port come back", ""},
};

const char *log_meaning_words(enum log_meaning meaning)
{
	return meanings[meaning].words;
}

const char *log_meaning_name(enum log_meaning meaning)
{
	return meanings[meaning].name;
}

const char *log_meaning_advice(enum log_meaning meaning)
{
	return meanings[meaning].advice;
}

bool log_meaning_is_timeout(enum log_meaning meaning)
{
	return meanings[meaning].weight == WEIGHT_TIMEOUT;
}
