#include "probe/ucx/trial.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "probe/pair/partner.h"
#include "probe/pattern.h"
#include "probe/trust.h"
#include "probe/ucx/report.h"
#include "probe/ucx/session.h"
#include "util/array.h"
#include "util/hash.h"
#include "util/memory.h"

enum { ARGUMENT_COUNT = 6, NAP_US = 500 };

/* The job's, narrowed to the port. */
static void set_environment(const struct ucx_trial *trial)
{
	/* UCX would otherwise stop for a debugger on an error, or log where we can't read it. */
	static const char *const forced[][2] = {
		{"UCX_HANDLE_ERRORS", "none"}, {"UCX_ERROR_SIGNALS", ""}, {"UCX_DEBUG_SIGNO", "0"},
		{"UCX_LOG_LEVEL", "warn"},     {"UCX_LOG_FILE", ""},	  {"UCX_WARN_UNUSED_ENV_VARS", "n"},
	};

	if (!trial->keeps_environment) {
		clearenv();
		/* UCX reads ucx.conf from both. */
		setenv("HOME", "/", 1);
		if (chdir("/") < 0)
			_exit(1);
	}
	for (size_t i = 0; i < trial->variables->count; i++)
		setenv(trial->variables->items[i].name, trial->variables->items[i].value, 0);
	for (size_t i = 0; i < COUNT_OF(forced); i++)
		setenv(forced[i][0], forced[i][1], 1);
	setenv("UCX_NET_DEVICES", trial->port, 1);
	if (trial->folder) {
		const char *others = getenv("LD_LIBRARY_PATH");
		char path[2 * PATH_MAX];

		TEXT_FORMAT(path, "%s%s%s", trial->folder, others ? ":" : "", others ? others : "");
		setenv("LD_LIBRARY_PATH", path, 1);
	}
}

void ucx_trial_become(const struct ucx_trial *trial, int out)
{
	char library[PATH_MAX], bytes[24], timeout_ms[24];
	struct distrust why;

	TEXT_FORMAT(library, "%s%s" UCX_LIBRARY, trial->folder ? trial->folder : "", trial->folder ? "/" : "");
	TEXT_FORMAT(bytes, "%lld", (long long)trial->max_message_bytes);
	TEXT_FORMAT(timeout_ms, "%lld", (long long)trial->timeout_ms);
	set_environment(trial);
	dup2(out, STDOUT_FILENO);
	dup2(out, STDERR_FILENO);
	if (trust_is_needed() && !ucx_is_trusted(trial->folder, trial->variables, &why))
		ucx_report_end(PROBE_REFUSED, why.error.text);
	execl("/proc/self/exe", "fabric-check", UCX_TRIAL_COMMAND, library, trial->port, bytes, timeout_ms,
	      trial->has_partner ? "pair" : "alone", NULL);
	_exit(1);
}

static enum probe_outcome move_bytes(struct ucx *ucx, const void *address, const char *port,
				     struct ucx_exchange exchange, struct error *error)
{
	enum probe_outcome connected = ucx_connect(ucx, ucx->workers[0], address, port, &exchange.endpoint, error);
	size_t most_bytes = exchange.bytes;
	/* Inline, through a bounce buffer, and by rendezvous. */
	size_t sizes[] = {MIN(most_bytes, 8), MIN(most_bytes, 6000), most_bytes};
	/* Static, and never freed: a request that did not complete may still use them. */
	static uint64_t *out, *in;

	if (connected != PROBE_PASSED)
		return connected;
	exchange.receiver = ucx->workers[ucx->worker_count - 1];
	exchange.out = out = memory_new(most_bytes / 8 + 1, 8);
	exchange.in = in = memory_new(most_bytes / 8 + 1, 8);
	for (size_t i = 0; i < COUNT_OF(sizes); i++) {
		exchange.bytes = sizes[i];
		pattern_fill(out, sizes[i], (i + 1) << 32);
		if (!ucx_exchange(ucx, &exchange, error))
			return PROBE_FAILED;
		if (memcmp(out, in, sizes[i]) != 0) {
			error_set(error, "a message of %zu bytes arrived with wrong data", sizes[i]);
			return PROBE_FAILED;
		}
	}
	return PROBE_PASSED;
}

static enum probe_outcome try_alone(struct ucx *ucx, const char *port, struct ucx_exchange exchange,
				    struct error *error)
{
	size_t size;
	void *address;

	if (!ucx_start(ucx, 2, error) || !ucx_network_address(ucx, ucx->workers[1], &address, &size, error))
		return PROBE_FAILED;
	return move_bytes(ucx, address, port, exchange, error);
}

/* The trial alone has passed here, so only what fails on the way to a partner that is still there is a failure. */
static enum probe_outcome try_with_partner(struct ucx *ucx, const char *port, struct ucx_exchange exchange,
					   struct error *error)
{
	static char theirs[PARTNER_MOST_BYTES];
	size_t size;
	void *address;
	char token = 0;

	if (!ucx_start(ucx, 1, error) || !ucx_network_address(ucx, ucx->workers[0], &address, &size, error) ||
	    size > sizeof(theirs) || !partner_send(CHILD_EXTRA_FD, address, size) ||
	    !partner_receive(CHILD_EXTRA_FD, theirs, sizeof(theirs)))
		return PROBE_INCONCLUSIVE;

	enum probe_outcome outcome = move_bytes(ucx, theirs, port, exchange, error);

	/* The partner may still need our acknowledgements. */
	partner_send(CHILD_EXTRA_FD, &token, 1);
	while (outcome == PROBE_PASSED && !partner_has_message(CHILD_EXTRA_FD))
		if (!ucx->api.worker_progress(ucx->workers[0]))
			usleep(NAP_US);
	return partner_receive(CHILD_EXTRA_FD, &token, 1) ? outcome : PROBE_INCONCLUSIVE;
}

int ucx_trial_main(int argc, char **argv)
{
	int64_t bytes, timeout_ms;
	struct error error = {""};
	struct ucx ucx;

	if (argc != ARGUMENT_COUNT || !text_to_number(argv[3], 10, INT32_MAX, &bytes) ||
	    !text_to_number(argv[4], 10, INT32_MAX, &timeout_ms))
		return 1;
	ucx_report_start();
	if (!ucx_load(&ucx, argv[1], &error))
		ucx_report_end(text_starts(error.text, UCX_LIBRARY ": cannot open shared object file: No such")
				       ? PROBE_ABSENT
				       : PROBE_FAILED,
			       error.text);

	struct ucx_exchange largest = {.bytes = (size_t)bytes, .timeout_ms = timeout_ms};

	ucx_report_end((text_equal(argv[5], "pair") ? try_with_partner : try_alone)(&ucx, argv[2], largest, &error),
		       error.text);
}

static uint64_t hash_file(uint64_t hash, const char *folder, const char *name)
{
	char path[PATH_MAX], text[128];
	struct stat status = {0};

	TEXT_FORMAT(path, "/%s/%s", folder, name);
	stat(path, &status);
	TEXT_FORMAT(text, "%llu %lld %lld.%ld", (unsigned long long)status.st_ino, (long long)status.st_size,
		    (long long)status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
	return hash_add(hash, text, strlen(text));
}

static uint64_t hash_build(uint64_t hash, const char *folder)
{
	static const char *const files[] = {".",   UCX_LIBRARY,		 "libuct.so.0",	       "libucs.so.0",
					    "ucx", "ucx/libuct_ib.so.0", "../etc/ucx/ucx.conf"};

	for (size_t i = 0; i < COUNT_OF(files); i++)
		hash = hash_file(hash, folder, files[i]);
	return hash;
}

uint64_t ucx_build_identity(const char *folder)
{
	static const char *const system_folders[] = {UCX_SYSTEM_FOLDERS};
	/* The loader's cache changes with any library that UCX stands on. */
	uint64_t hash = hash_file(hash_file(HASH_START, "etc", "ld.so.cache"), "etc", "ucx/ucx.conf");
	char path[PATH_MAX];

	for (size_t i = 0; !folder && i < COUNT_OF(system_folders); i++) {
		TEXT_FORMAT(path, "/%s/" UCX_LIBRARY, system_folders[i]);
		if (access(path, F_OK) == 0)
			hash = hash_build(hash, system_folders[i]);
	}
	return folder ? hash_build(hash, folder) : hash;
}
