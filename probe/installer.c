#include "probe/installer.h"

#include <errno.h>
#include <glob.h>
#include <grp.h>
#include <limits.h>
#include <pwd.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "probe/trace.h"
#include "util/child.h"
#include "util/file.h"

#define KEY "checks.installer"

enum { LOOKUP_MS = 2000, MOST_ACCOUNT_GROUPS = 1024 };

struct account {
	bool exists;
	uid_t uid;
	gid_t gid, groups[MOST_ACCOUNT_GROUPS];
	int group_count;
};

static void look_up_in_child(void *name, int out)
{
	const struct passwd *entry = getpwnam(name);
	struct account account = {.exists = entry != NULL};

	if (entry) {
		account.uid = entry->pw_uid;
		account.gid = entry->pw_gid;
		account.group_count = MOST_ACCOUNT_GROUPS;
		if (getgrouplist(name, account.gid, account.groups, &account.group_count) < 0)
			account.group_count = 0;
	}
	file_write_all(out, &account, sizeof(account));
}

/* False if the name service does not answer. */
static bool find_account(const char *installer, struct account *account)
{
	char first[16];
	const char *second = installer;
	int64_t uid = 0, gid = 0;

	if (!strchr(installer, ':'))
		return child_ask(look_up_in_child, installer, LOOKUP_MS, account, sizeof(*account));
	/* To the kernel, the largest id means "no change". */
	*account = (struct account){.exists = text_next_item(&second, ':', first, sizeof(first)) &&
					      text_to_number(first, 10, UINT32_MAX - 1, &uid) &&
					      text_to_number(strchr(installer, ':') + 1, 10, UINT32_MAX - 1, &gid)};
	account->uid = (uid_t)uid;
	account->gid = (gid_t)gid;
	return true;
}

/* The limit on locked memory did not bind root, and a change of user cancels the signal that ends an orphan. */
static bool become(const struct account *account)
{
	setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){RLIM_INFINITY, RLIM_INFINITY});
	/* Root acts on what the trace holds, and on what is typed at its terminal. */
	trace_end();
	return setsid() >= 0 && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
	       setgroups((size_t)account->group_count, account->groups) == 0 && setgid(account->gid) == 0 &&
	       setuid(account->uid) == 0 && prctl(PR_SET_PDEATHSIG, SIGKILL) == 0;
}

static bool serves_port(const char *device_file, const char *port)
{
	char path[PATH_MAX];
	struct error ignored;
	size_t size;

	TEXT_FORMAT(path, "/sys/class/infiniband_verbs/%s/ibdev", basename(device_file));

	char *device = file_read_whole(path, PATH_MAX, &size, &ignored);
	size_t length = device ? strcspn(device, "\n") : 0;
	bool serves = !device || (strncmp(port, device, length) == 0 && port[length] == ':');

	free(device);
	return serves;
}

/*
 * A middleware passes over a device that it may not open, which would look like the node's fault. EPERM is from a
 * job's cgroup, which denies root the same.
 */
static bool may_open_devices(const struct admission *admission, struct distrust *why)
{
	glob_t found = {0};
	const char *closed =
		glob("/dev/infiniband/uverbs*", GLOB_ERR, NULL, &found) == GLOB_ABORTED && errno == EACCES
			? "/dev/infiniband"
			: NULL;

	for (size_t i = 0; !closed && i < found.gl_pathc; i++)
		if (access(found.gl_pathv[i], R_OK | W_OK) != 0 && errno != EPERM &&
		    (!admission->port || serves_port(found.gl_pathv[i], admission->port)))
			closed = found.gl_pathv[i];
	if (closed) {
		error_set(&why->error, KEY " is %s, who may not open %s", admission->installer, closed);
		TEXT_FORMAT(why->remedy, "add %s to the group of %s", admission->installer, closed);
	}
	globfree(&found);
	return !closed;
}

/* Short, as a finding has little room and such paths are long. */
static enum probe_outcome refuse(const char *installer, struct distrust *why)
{
	if (!why->owner)
		return PROBE_REFUSED;
	if (installer) {
		error_set(&why->error, "%s belongs to uid %u, but " KEY " is %s", why->owned, why->owner,
			  installer);
	} else {
		error_set(&why->error, "%s belongs to uid %u; to run its libraries as that account, set " KEY,
			  why->owned, why->owner);
		TEXT_FORMAT(why->remedy,
			    "put checks: {installer: NAME} in the policy, with the name from id -nu %u",
			    why->owner);
	}
	return PROBE_REFUSED;
}

enum probe_outcome installer_admit(const struct admission *admission, struct distrust *why)
{
	const char *installer = admission->installer;
	struct account account;

	if (admission->files_are_trusted(admission->context, why))
		return PROBE_PASSED;
	if (!installer)
		return refuse(NULL, why);
	*why = (struct distrust){.remedy = "give " KEY " as UID:GID, which needs no name service"};
	if (!find_account(installer, &account)) {
		error_set(&why->error, "looking up %s, of " KEY ", gave no answer", installer);
		return PROBE_INCONCLUSIVE;
	}
	if (!account.exists) {
		error_set(&why->error, KEY " is %s, which is no account here, nor UID:GID", installer);
		return PROBE_REFUSED;
	}

	/* Anyone may ask doctor. */
	bool is_root = geteuid() == 0;

	if (is_root && !become(&account)) {
		error_set(&why->error, "could not become %s: %s", installer, strerror(errno));
		return PROBE_INCONCLUSIVE;
	}
	trust_also(account.uid);
	if (!admission->files_are_trusted(admission->context, why))
		return refuse(installer, why);
	return !is_root || may_open_devices(admission, why) ? PROBE_PASSED : PROBE_REFUSED;
}

struct probe_result installer_take_result(const void *bytes)
{
	struct probe_result sent;

	memcpy(&sent, bytes, sizeof(sent));
	if (sent.outcome <= PROBE_NOT_RUN || sent.outcome > PROBE_REFUSED)
		return probe_result_of(PROBE_INCONCLUSIVE, "the answer is garbled");
	return probe_result_of(sent.outcome, "%.*s", (int)sizeof(sent.detail) - 1, sent.detail);
}
