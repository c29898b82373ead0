#include "probe/ucx/trial.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "probe/installer.h"
#include "probe/trust.h"
#include "probe/ucx/report.h"
#include "util/array.h"
#include "util/hash.h"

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
	/* The trial moves host memory. Loading the CUDA module would start every GPU, which can take seconds each.
	 */
	setenv("UCX_MODULES", "^cuda,rocm,ze,gaudi,gda", 0);
	setenv("UCX_NET_DEVICES", trial->port, 1);
	if (trial->folder) {
		const char *others = getenv("LD_LIBRARY_PATH");
		char path[2 * PATH_MAX];

		TEXT_FORMAT(path, "%s%s%s", trial->folder, others ? ":" : "", others ? others : "");
		setenv("LD_LIBRARY_PATH", path, 1);
	}
}

static bool build_is_trusted(const void *context, struct distrust *why)
{
	const struct ucx_trial *trial = context;

	return ucx_is_trusted(trial->folder, trial->variables, why);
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

	struct admission admission = {trial->installer, trial->port, build_is_trusted, trial};
	enum probe_outcome admitted = trust_is_needed() ? installer_admit(&admission, &why) : PROBE_PASSED;

	if (admitted != PROBE_PASSED)
		ucx_report_end(admitted, why.error.text);
	execl("/proc/self/exe", "fabric-check", UCX_TRIAL_COMMAND, library, trial->port, bytes, timeout_ms,
	      trial->has_partner ? "pair" : "alone", NULL);
	_exit(1);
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

uint64_t library_file_identity(const char *path)
{
	return hash_file(HASH_START, ".", path);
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
