/* Source files' names and line numbers change with every build, and advice holds trigger words: match neither. */
#include "probe/logs/families.h"

#include "util/array.h"

#define DETAILS(...) .details = ((const char *const[]){__VA_ARGS__, NULL})
#define SEQUELS(...) .sequels = ((const char *const[]){__VA_ARGS__, NULL})
#define WORDINGS(...) .wordings = ((const struct wording[]){__VA_ARGS__, {NULL, MEANS_NOTHING}})

/* A row that holds only if this shape follows its mark. */
#define ONLY(shape, meaning) MEANS_NOTHING, WORDINGS({shape, meaning})

/* clang-format off */

/* ibv_wc_status_str */
static const struct wording statuses[] = {
	{"transport retry counter exceeded", MEANS_RETRY_EXCEEDED},
	{"Work Request Flushed", MEANS_FLUSHED},
	{"RNR retry counter exceeded", MEANS_RECEIVER_NOT_READY},
	{"local protection error", MEANS_LOCAL_PROTECTION},
	{"remote invalid request error", MEANS_INVALID_REQUEST},
	{"remote access error", MEANS_REMOTE_ACCESS},
	{"remote operation error", MEANS_REMOTE_ACCESS},
	{0},
};

/* ibv_event_type_str, and the constants' names. The subnet manager's other events mean nothing. */
static const struct wording events[] = {
	{"port error", MEANS_PORT_DOWN},
	{"port active", MEANS_PORT_UP},
	{"local catastrophic error", MEANS_ADAPTER_FAILED},
	{"work queue", MEANS_QUEUE_ERROR},
	{"CQ error", MEANS_QUEUE_ERROR},
	{"SRQ catastrophic error", MEANS_QUEUE_ERROR},
	{"IBV_EVENT_PORT_ERR", MEANS_PORT_DOWN},
	{"IBV_EVENT_DEVICE_FATAL", MEANS_ADAPTER_FAILED},
	{"IBV_EVENT_PORT_ACTIVE", MEANS_PORT_UP},
	{0},
};

/* strsignal */
#define SIGNALS \
	{"Segmentation fault", MEANS_CRASH}, {"Bus error", MEANS_CRASH}, {"Floating point exception", MEANS_CRASH}, \
	{"Illegal instruction", MEANS_CRASH}, {"Aborted", MEANS_ABORTED}

static const char *const ucx_ends[] = {
	" %d:%p/", "wqe[0]%b", "rlid %L", "dlid=%L", "dgid %G", "dgid=%G", NULL,
};
static const char *const block_ends[] = {"Local host: %h", "Local device: %d", "Peer host: %H", NULL};
static const char *const efa_ends[] = {"My EFA addr: fi_addr_efa://[%g]", "Peer EFA addr: fi_addr_efa://[%G]", NULL};
static const char *const nccl_ends[] = {"^%H", "localGid %g", "remoteGid %G", "remoteGids%G", "remoteGids %G", " hca %d", NULL};

/* UCX up to 1.5 prints one line, with the device before the mark. */
#define UCX_COMPLETION(mark, meaning) \
	{"ucx-completion", "UCX", mark, ONLY("(synd 0x", meaning), .details = ucx_ends, .lead = "Error on %d:%p ", \
	 SEQUELS("QP 0x%x wqe["), .ignores_numbers = true}
#define UCX_MEMORY(mark) \
	{"ucx-memory", "UCX", mark, MEANS_NOTHING, \
	 WORDINGS({"ulimit -l", MEANS_NOTHING}, {") failed: ", MEANS_REGISTRATION_FAILED})}
#define NCCL_EVENT(mark) {"nccl-event", "NCCL", mark, MEANS_NOTHING, events, .lead = "NET/IB*: %d:%p "}
#define NCCL_FALLBACK(mark) \
	{"nccl-tcp-fallback", "NCCL", mark, MEANS_TCP_FALLBACK, \
	 WORDINGS({"Using network Socket", MEANS_TCP_FALLBACK}, {"Using network ", MEANS_NOTHING}), \
	 SEQUELS("NCCL INFO Using network ")}
#define NCCL_SOCKET(mark) {"nccl-socket", "NCCL", mark, ONLY("^%H*<%n> failed", MEANS_PEER_GONE), DETAILS("^%H")}
#define NCCL_CONNECT(mark) \
	{"nccl-connect", "NCCL", mark, MEANS_NOTHING, \
	 WORDINGS({"retrying", MEANS_NOTHING}, {"^%H*<%n> failed", MEANS_CONNECT_FAILED}, \
		  {"^%H*<%n> returned*exceeded error retry count", MEANS_CONNECT_FAILED}), DETAILS("^%H")}
#define OFI_START(mark) {"mpich-ofi", "Intel MPI or MPICH", mark, .meaning = MEANS_NO_PROVIDER}
#define EFA(mark, meaning) {"efa-completion", "libfabric", mark, meaning, .details = efa_ends}
#define GPU_MEMORY(library, mark) {"gpu-memory", library, mark, .meaning = MEANS_GPU_OUT_OF_MEMORY}

const struct log_family log_families[] = {
	UCX_COMPLETION("Transport retry count exceeded", MEANS_RETRY_EXCEEDED),
	UCX_COMPLETION("Local protection", MEANS_LOCAL_PROTECTION),
	UCX_COMPLETION("Remote access", MEANS_REMOTE_ACCESS),
	UCX_COMPLETION("Remote operation", MEANS_REMOTE_ACCESS),
	UCX_COMPLETION("Remote OP on", MEANS_REMOTE_ACCESS),
	UCX_COMPLETION("Remote QP on", MEANS_REMOTE_ACCESS),
	UCX_COMPLETION(": Remote QP ", MEANS_REMOTE_ACCESS),
	UCX_COMPLETION("Remote OP error", MEANS_REMOTE_ACCESS),
	UCX_COMPLETION("Invalid request", MEANS_INVALID_REQUEST),
	UCX_COMPLETION("Receive-no-ready retry", MEANS_RECEIVER_NOT_READY),
	UCX_COMPLETION("WR flushed because", MEANS_FLUSHED),
	UCX_COMPLETION("Local length", MEANS_FAILED_TRANSFER),
	UCX_COMPLETION("Local QP operation", MEANS_FAILED_TRANSFER),
	{"ucx-verbs-completion", "UCX", "send completion with error: ", MEANS_FAILED_TRANSFER, statuses, ucx_ends,
	 SEQUELS("[rqpn 0x")},
	{"ucx-ud-timeout", "UCX", "UD endpoint 0x", ONLY("unhandled timeout error", MEANS_ENDPOINT_TIMEOUT),
	 DETAILS(" to %H:%I")},
	{"ucx-ud-timeout", "UCX", "transport error: Endpoint timeout", .meaning = MEANS_ENDPOINT_TIMEOUT},
	{"ucx-event", "UCX", "IB Async event on ", MEANS_NOTHING, events, DETAILS("^%d", "on port %p")},
	{"ucx-address", "UCX", "ibv_create_ah(", MEANS_NOTHING,
	 WORDINGS({"failed: Connection timed out", MEANS_UNREACHABLE}, {"failed: ", MEANS_BAD_ADDRESS}),
	 DETAILS("dlid=%L%b", "port=%p", "dgid=%G", " on %d failed")},
	{"ucx-memory", "UCX", "max locked memory (ulimit -l) to ", .meaning = MEANS_LOCKED_MEMORY},
	UCX_MEMORY(" ibv_reg_mr("),
	UCX_MEMORY("ibv_exp_reg_mr("),
	UCX_MEMORY("ibv_create_cq("),
	UCX_MEMORY("ibv_create_qp("),
	UCX_MEMORY("ibv_create_srq("),
	UCX_MEMORY("mlx5dv_devx_umem_reg("),
	{"ucx-no-transport", "UCX", "no active messages transport to ", MEANS_NO_TRANSPORT, DETAILS("^%H:%I")},
	{"ucx-no-transport", "UCX", "no remote registered memory access transport to ", .meaning = MEANS_NO_TRANSPORT},
	{"ucx-no-transport", "UCX", "no auxiliary transport to ", .meaning = MEANS_NO_TRANSPORT},
	{"ucx-no-transport", "UCX", "no usable transports/devices", .meaning = MEANS_NO_TRANSPORT},
	{"ucx-warning", "UCX", " not available, please use one or more of", .meaning = MEANS_SETUP_WARNING},
	{"ucx-warning", "UCX", "UCP API version is incompatible", .meaning = MEANS_SETUP_WARNING},
	{"ucx-warning", "UCX", "UCP version is incompatible", .meaning = MEANS_SETUP_WARNING},
	{"ucx-signal", "UCX", "Caught signal ", ONLY("^%k (", MEANS_CRASH)},

	{"ompi-ucx-endpoint", "Open MPI", "ucp_ep_create(proc=", ONLY("^%n) failed", MEANS_NO_ENDPOINT), DETAILS("^%R")},
	{"ompi-ucx-endpoint", "Open MPI", "Failed to resolve UCX endpoint for rank ", MEANS_NO_ENDPOINT, DETAILS("^%R")},
	/* The line is written in pieces, and a help block can land between them. */
	{"openib-completion", "Open MPI", ":handle_wc] from ", MEANS_FAILED_TRANSFER,
	 WORDINGS({"CQ with status*status number %s", MEANS_FAILED_TRANSFER}), DETAILS("^%h", " to: %H"),
	 SEQUELS("error polling ")},
	{"openib-completion", "Open MPI", "error polling ", ONLY("CQ with status*status number %s", MEANS_FAILED_TRANSFER),
	 .lead = "] from %h to: %H "},
	{"openib-retry", "Open MPI", "The InfiniBand retry count", MEANS_RETRY_EXCEEDED, .sequels = block_ends},
	{"openib-retry", "Open MPI", "OpenFabrics \"receiver not ready\"", MEANS_RECEIVER_NOT_READY, .sequels = block_ends},
	{"openib-event", "Open MPI", "stack has reported a network", MEANS_QUEUE_ERROR, events,
	 SEQUELS("Local host: %h", "Error number: "), .is_told_last = true},
	{"openib-start", "Open MPI", "(openib) BTL failed to initialize", MEANS_SETUP_WARNING,
	 WORDINGS({"Memlock limit: ", MEANS_LOW_MEMLOCK}), SEQUELS("Local host: %h", "Device: %d", "Memlock limit: ")},
	{"openib-start", "Open MPI", "error initializing an OpenFabrics", MEANS_SETUP_WARNING,
	 SEQUELS("Local host: %h", "Local device: %d")},
	{"openib-start", "Open MPI", "No OpenFabrics connection schemes", MEANS_SETUP_WARNING,
	 SEQUELS("Local host: %h", "Local device: %d", "Local port: %p", "CPCs attempted:")},
	{"ompi-no-transport", "Open MPI", "At least one pair of MPI processes", MEANS_NO_TRANSPORT,
	 SEQUELS("Process 1 (*,%r]) is on host: %h", "Process 2 (*,%R]) is on host: %H", "BTLs attempted:")},
	{"ompi-no-transport", "Open MPI", "] PML ucx cannot be selected", MEANS_NO_PROVIDER, .lead = "[%h:%i$"},
	{"ompi-ucx-endpoint", "Open MPI", "Failed to create UCP worker", .meaning = MEANS_NO_PROVIDER},
	{"ompi-tcp", "Open MPI", "MPI communication peer process has", MEANS_PEER_GONE,
	 SEQUELS("Local host: %h", "Peer host: %H")},
	{"ompi-tcp", "Open MPI", "Open MPI failed to TCP connect", MEANS_CONNECT_FAILED,
	 SEQUELS("Local host: %h", "connect() to %H")},
	{"ompi-ofi", "Open MPI", "failed an OFI Libfabric", MEANS_NO_PROVIDER, SEQUELS("Local host: %h")},
	{"ompi-ofi", "Open MPI", "Error returned from fi_cq_readerr", .meaning = MEANS_FAILED_TRANSFER},
	{"ompi-death", "Open MPI", "noticed that process rank ", MEANS_NOTHING,
	 WORDINGS({"signal 9", MEANS_KILLED_FIRST}, {"signal %k", MEANS_CRASH}, {"on node ", MEANS_EXITED}),
	 DETAILS("^%r", "on node %h"), SEQUELS("signal %n")},
	{"ompi-death", "Open MPI", " Signal: Segmentation fault (", .meaning = MEANS_CRASH},
	{"ompi-death", "Open MPI", " Signal: Bus error (", .meaning = MEANS_CRASH},
	{"ompi-death", "Open MPI", " Signal: Floating point exception (", .meaning = MEANS_CRASH},
	{"ompi-death", "Open MPI", " Signal: Illegal instruction (", .meaning = MEANS_CRASH},
	{"ompi-death", "Open MPI", " Signal: Aborted (", .meaning = MEANS_ABORTED},
	{"ompi-death", "Open MPI", "MPI_ABORT was invoked on rank ", MEANS_ABORTED, DETAILS("^%r")},
	{"ompi-node-lost", "Open MPI", " has lost communication with a remote daemon", MEANS_NODE_LOST,
	 SEQUELS("Remote daemon: *on node %H")},

	/* DAPL's status is that of verbs. Intel MPI's is a DAT_DTO_COMPLETION_STATUS. */
	{"dapl-completion", "DAPL", "DTO completion ERR: status ", ONLY("^%s", MEANS_FAILED_TRANSFER), DETAILS(" - %H")},
	{"impi-dapl-completion", "Intel MPI", " DTO operation posted for [", MEANS_FAILED_TRANSFER,
	 WORDINGS({"status=0x8.", MEANS_RETRY_EXCEEDED}, {"status=0x6.", MEANS_REMOTE_ACCESS},
		  {"status=0x4.", MEANS_LOCAL_PROTECTION}, {"status=0x9.", MEANS_RECEIVER_NOT_READY}), DETAILS("^%R:%H]"),
	 .lead = "[%r:%h]["},
	{"impi-start", "Intel MPI", "RLIMIT_MEMLOCK too small", .meaning = MEANS_LOW_MEMLOCK},
	{"impi-start", "Intel MPI", "fabric is not available and fallback", .meaning = MEANS_NO_PROVIDER},
	OFI_START("OFI addrinfo() failed"),
	OFI_START("OFI fi_getinfo() failed"),
	OFI_START("OFI get address vector map failed"),
	OFI_START("OFI endpoint open failed"),
	{"mpich-ofi", "Intel MPI or MPICH", "OFI poll failed", .meaning = MEANS_FAILED_TRANSFER},
	/* The same, under the line that names the rank. */
	{"mpich-ofi", "Intel MPI or MPICH", "): Fatal error in ", MEANS_FAILED_TRANSFER,
	 WORDINGS({"addrinfo() failed", MEANS_NO_PROVIDER}, {"getinfo() failed", MEANS_NO_PROVIDER},
		  {"vector map failed", MEANS_NO_PROVIDER}, {"endpoint open failed", MEANS_NO_PROVIDER}),
	 SEQUELS("OFI * failed"), .is_told_last = true},
	/* Hydra prints this for the ranks that it kills as well. */
	{"hydra-death", "Intel MPI or MPICH", "BAD TERMINATION OF ONE OF YOUR", MEANS_EXITED,
	 WORDINGS({"KILLED BY SIGNAL: %k", MEANS_KILLED}, {"EXIT CODE: 139", MEANS_CRASH}, {"EXIT CODE: 11$", MEANS_CRASH},
		  {"EXIT CODE: 9$", MEANS_KILLED}),
	 DETAILS("RANK %r PID"), SEQUELS("PID %i RUNNING AT %h", "= *: %n"), .is_told_last = true},

	{"mvapich-completion", "MVAPICH", ": wc.status=", ONLY("^%s", MEANS_FAILED_TRANSFER), .lead = "Msg from %R$"},
	{"mvapich-completion", "MVAPICH", "Got completion with error ", ONLY("^%s, vendor code=", MEANS_FAILED_TRANSFER),
	 DETAILS("dest rank=%R")},
	{"mvapich-completion", "MVAPICH", "Send desc error in msg to ", MEANS_FAILED_TRANSFER, DETAILS("^%R")},
	{"mvapich-event", "MVAPICH", "Got FATAL event ", MEANS_NOTHING, events, DETAILS("on port %p")},
	{"mvapich-event", "MVAPICH", "Got FATAL event ", MEANS_NOTHING, /* older ones print an enum ibv_event_type */
	 WORDINGS({"^10$", MEANS_PORT_DOWN}, {"^8$", MEANS_ADAPTER_FAILED}, {"^%n$", MEANS_QUEUE_ERROR})},
	{"mvapich-start", "MVAPICH", "cannot create cq", .meaning = MEANS_REGISTRATION_FAILED},
	{"mvapich-start", "MVAPICH", "No IB device found", .meaning = MEANS_NO_DEVICE},
	{"mvapich-start", "MVAPICH", "No active HCAs found", .meaning = MEANS_NO_DEVICE},
	{"mvapich-death", "MVAPICH", "] Caught error: ", ONLY("(signal %k)", MEANS_CRASH), .lead = "[%h:mpi_rank_"},

	{"libfabric-completion", "libfabric", "fi_cq_readerr: err: ", MEANS_FAILED_TRANSFER, .wordings = statuses},
	{"libfabric-completion", "libfabric", "fi_eq_readerr: err: ", .meaning = MEANS_FAILED_TRANSFER},
	EFA("Unreachable remote", MEANS_UNREACHABLE),
	EFA("Unresponsive remote", MEANS_PEER_SILENT),
	EFA("Unresponsive receiver", MEANS_PEER_SILENT),
	EFA("Bad queue pair (QP) number", MEANS_PEER_GONE),
	EFA("Connection was reset by remote peer", MEANS_PEER_GONE),
	{"psm-start", "PSM2", "PSM2 can't open hfi unit", MEANS_NO_DEVICE, .lead = "%h$"},
	{"psm-start", "PSM3", "PSM3 can't open nic unit", MEANS_NO_DEVICE, .lead = "%h$"},
	{"psm-connect", "PSM", "Couldn't connect to ", ONLY("(and %n others)", MEANS_PEER_SILENT), DETAILS("^%H (", "^LID=%L"), .lead = "%h$"},

	{"nccl-completion", "NCCL", "Got completion from peer ", MEANS_NOTHING,
	 WORDINGS({"with status=%s ", MEANS_FAILED_TRANSFER}, {"with error %s,", MEANS_FAILED_TRANSFER},
		  {"with status=*(%s)", MEANS_FAILED_TRANSFER}), .details = nccl_ends},
	{"nccl-completion", "NCCL", "Got completion with error ", ONLY("^%s, opcode", MEANS_FAILED_TRANSFER)},
	NCCL_EVENT("Got async event"),
	NCCL_EVENT("Got async error event"),
	NCCL_EVENT("Got non-fatal async event"),
	NCCL_EVENT("async fatal event"),
	{"nccl-connection", "NCCL", "Call to ibv_modify_qp failed", MEANS_BAD_ADDRESS,
	 WORDINGS({"retrying", MEANS_NOTHING}, {"Connection timed out", MEANS_UNREACHABLE}),
	 DETAILS("^ with%b", "on dev %d:%p", "local GID %g,", "remote GID %G")},
	{"nccl-memory", "NCCL", "Call to ibv_reg_", ONLY("failed", MEANS_REGISTRATION_FAILED)},
	{"nccl-memory", "NCCL", "Call to ibv_create_", ONLY("failed", MEANS_REGISTRATION_FAILED)},
	{"nccl-device", "NCCL", "Call to ibv_open_device failed", .meaning = MEANS_NO_DEVICE},
	{"nccl-device", "NCCL", "Attempted to connect incompatible devices", .meaning = MEANS_NO_TRANSPORT},
	{"nccl-connect", "NCCL", "no socket interface found", .meaning = MEANS_CONNECT_FAILED},
	{"nccl-tcp-fallback", "NCCL", "Using network Socket", .meaning = MEANS_TCP_FALLBACK},
	NCCL_FALLBACK("NET/IB : No device found"),
	NCCL_FALLBACK("Failed to open libibverbs.so"),
	{"nccl-socket", "NCCL", "Connection closed by remote peer ", MEANS_PEER_GONE, DETAILS("^%H")},
	NCCL_SOCKET("Call to recv from "),
	NCCL_SOCKET("Call to send to "),
	NCCL_CONNECT(" Connect to "),
	NCCL_CONNECT(" connect to "),
	NCCL_CONNECT("PollConnect to "),
	{"nccl-mismatch", "NCCL", "collective mismatch error", MEANS_RANKS_DISAGREE, .lead = " peer %H"},
	{"nccl-mismatch", "NCCL", "message truncated : receiving ", MEANS_RANKS_DISAGREE, .lead = " peer %H"},
	{"ofi-nccl-completion", "aws-ofi-nccl", " completed with error. RC: ", MEANS_FAILED_TRANSFER, .wordings = statuses},

	{"torch-watchdog", "PyTorch", "Watchdog caught collective operation timeout", MEANS_WATCHDOG,
	 DETAILS("SeqNum=1,%b")},
	{"torch-nccl-error", "PyTorch", "remote process exited or there was a network error", .meaning = MEANS_PEER_GONE},
	{"torch-mismatch", "PyTorch", "Detected mismatch between collectives on ranks", .meaning = MEANS_RANKS_DISAGREE},
	{"torchrun-death", "PyTorch", "Root Cause (first observed failure)", MEANS_EXITED,
	 WORDINGS({"exitcode : -9 ", MEANS_KILLED_FIRST}, {"exitcode : -%k", MEANS_CRASH}),
	 SEQUELS("host : %h", "rank : %r", "exitcode : "), .is_told_last = true},
	/* An exception that only passes on a library's error, or another process's end, says nothing of its own. */
	{"python-exception", "Python", "Traceback (most recent call last):", MEANS_EXCEPTION,
	 WORDINGS({"NCCL", MEANS_NOTHING}, {"nccl", MEANS_NOTHING}, {"gloo", MEANS_NOTHING}, {"MPI", MEANS_NOTHING},
		  {"distributed.", MEANS_NOTHING}, {"Connection", MEANS_NOTHING}, {"BrokenPipe", MEANS_NOTHING},
		  {"imeout", MEANS_NOTHING}, {"imed out", MEANS_NOTHING}, {"ChildFailed", MEANS_NOTHING},
		  {"CalledProcess", MEANS_NOTHING}, {"ray.exceptions", MEANS_NOTHING}, {"out of memory", MEANS_NOTHING}),
	 SEQUELS("Error: "), .is_told_last = true},
	GPU_MEMORY("CUDA", "CUDA out of memory"),
	GPU_MEMORY("CUDA", "CUDA error: out of memory"),
	GPU_MEMORY("HIP", "HIP out of memory"),
	{"gpu-memory", "NCCL", "Cuda failure ", ONLY("'out of memory'", MEANS_GPU_OUT_OF_MEMORY)},
	{"gpu-memory", "RCCL", "HIP failure ", ONLY("'out of memory'", MEANS_GPU_OUT_OF_MEMORY)},
	{"gpu-crash", "CUDA", "CUDA error: an illegal memory access", .meaning = MEANS_CRASH},
	{"gpu-crash", "CUDA", "CUDA error: device-side assert", .meaning = MEANS_CRASH},
	{"fortran-crash", "Fortran", "forrtl: severe (", .meaning = MEANS_CRASH},
	{"fortran-crash", "Fortran", "Program received signal SIG", MEANS_NOTHING,
	 WORDINGS({"^SEGV", MEANS_CRASH}, {"^FPE", MEANS_CRASH}, {"^BUS", MEANS_CRASH})},

	/* The second word of the dump's fourth row ends in the syndrome. */
	{"mlx5-completion", "libmlx5", ": got completion with error:", MEANS_FAILED_TRANSFER, .lead = "mlx5: %h$",
	 SEQUELS("%x %x %x %x$", "%x %x %x %x$", "%x %x %x %x$", "%x %y %x %x$")},
	{"verbs-memlock", "libibverbs", "Warning: RLIMIT_MEMLOCK is ", .meaning = MEANS_LOW_MEMLOCK},

	{"srun-death", "Slurm", "srun: error: ", MEANS_NOTHING,
	 WORDINGS({": task*: Exited with exit code", MEANS_EXITED}, {": task*: Killed", MEANS_KILLED},
		  {": task*: Out Of Memory", MEANS_OUT_OF_MEMORY}, {"^Node failure on ", MEANS_NODE_LOST}, SIGNALS),
	 DETAILS("^%h: task", ": task %t", ": tasks %t", "^Node failure on %H$"), .ignores_numbers = true},
	{"slurm-memory", "Slurm", " oom_kill event", MEANS_OUT_OF_MEMORY, .lead = "slurmstepd-%h:"},
	{"slurm-memory", "Slurm", " oom-kill event", MEANS_OUT_OF_MEMORY, .lead = "slurmstepd-%h:"},
	{"slurm-memory", "Slurm", "Exceeded job memory limit", MEANS_OUT_OF_MEMORY, .lead = "slurmstepd-%h:"},
	{"slurm-cancellation", "Slurm", " CANCELLED AT ", MEANS_CANCELLED,
	 WORDINGS({"DUE TO TIME LIMIT", MEANS_TIME_LIMIT}, {"DUE TO NODE FAILURE", MEANS_NODE_LOST})},
};

/* clang-format on */

const size_t log_family_count = COUNT_OF(log_families);
