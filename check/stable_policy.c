#include "check/stable_policy.h"

#include <sys/param.h>
#include <sys/stat.h>
#include <time.h>

#include "check/stages.h"
#include "util/clock.h"

static int64_t ns_of(struct timespec time)
{
	return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

/* A file server's clock may be ahead of ours. */
static int64_t ms_until_stable(const struct stat *status)
{
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);

	int64_t age_ms =
		(now.tv_sec - status->st_mtim.tv_sec) * 1000 + (now.tv_nsec - status->st_mtim.tv_nsec) / 1000000;

	return age_ms < -POLICY_STABLE_MS ? 0 : MAX(POLICY_STABLE_MS - MAX(age_ms, 0), 0);
}

static bool is_unchanged(const char *path, const struct stat *before)
{
	struct stat after = {0};

	stat(path, &after);
	return after.st_ino == before->st_ino && after.st_size == before->st_size &&
	       ns_of(after.st_ctim) == ns_of(before->st_ctim);
}

void policy_load_current(struct quick_check *check, const char *policy_path, const char *node)
{
	int64_t give_up_ms = clock_now_ms() + POLICY_WAIT_MOST_MS;
	struct error error;

	for (;;) {
		struct stat before = {0};
		int64_t wait_ms = stat(policy_path, &before) == 0 ? ms_until_stable(&before) : 0;

		if (clock_now_ms() + wait_ms > give_up_ms)
			break;
		if (wait_ms)
			clock_sleep_ms(wait_ms);
		quick_prepare(check, policy_path, node);
		if (is_unchanged(policy_path, &before))
			return;
		quick_free(check);
	}
	error_set(&error, "%s: is still being written", policy_path);
	quick_prepare_without_policy(check, &error);
}

void policy_load_stable(struct quick_check *check, const char *policy_path, const char *node)
{
	policy_load_current(check, policy_path, node);
	check->consults_last_good = check->policy != NULL;
	if (!check->policy)
		last_good_fall_back(check, policy_path, node);
}
