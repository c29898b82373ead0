#include "spank/shortcut_copy.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "spank/result_file.h"
#include "util/contract.h"
#include "util/file.h"
#include "util/job_folder.h"
#include "util/shortcut/fingerprint.h"

struct copying {
	struct hole_values values;
	uid_t owner;
	char folder[64], baseline[PATH_MAX];
	bool has_folder;
};

static bool read_job(struct copying *copying)
{
	const char *id = getenv("SLURM_JOB_ID"), *owner = getenv("SLURM_JOB_UID");
	int64_t job, uid;
	struct timespec now;

	if (!id || !owner || !text_to_number(id, 10, UINT32_MAX, &job) || !job ||
	    !text_to_number(owner, 10, UINT32_MAX - 1, &uid))
		return false;
	clock_gettime(CLOCK_REALTIME, &now);
	copying->values = (struct hole_values){(uint32_t)job, (uint32_t)(now.tv_nsec / 1000) | 1, now.tv_sec,
					       .partition = getenv("SLURM_JOB_PARTITION")};
	copying->owner = (uid_t)uid;
	TEXT_FORMAT(copying->folder, JOB_FOLDER_FORMAT, copying->values.job);
	return TEXT_FORMAT(copying->baseline, BASELINE_PATH_FORMAT, this_node(), copying->values.job);
}

static bool save(const struct copying *copying, const struct shortcut_item *item, const char *path)
{
	char *text = holes_fill(item->text, &copying->values);
	struct error ignored;
	bool is_saved = text && file_replace(path, text, strlen(text), item->mode, &ignored);

	free(text);
	return is_saved;
}

static bool save_in_folder(struct copying *copying, const struct shortcut_item *item)
{
	char path[PATH_MAX];
	struct error ignored;

	if (!copying->has_folder)
		copying->has_folder = mkdir(copying->folder, 0700) == 0 &&
				      job_folder_open_to(copying->owner, copying->folder, true, &ignored);
	if (!copying->has_folder || !TEXT_FORMAT(path, "%s/%s", copying->folder, item->path) ||
	    !save(copying, item, path))
		return false;
	return item->kind != SHORTCUT_SETTINGS ||
	       (job_folder_open_to(copying->owner, path, false, &ignored) && shortcut_may_open(RUNNING_FOLDER) &&
		job_folder_list_as_running(this_node(), path));
}

static bool has_same_baseline(struct copying *copying, const struct shortcut_item *item)
{
	struct error ignored;
	struct stat status;
	size_t size = 0;
	char *stored =
		lstat(copying->baseline, &status) == 0 && S_ISREG(status.st_mode) && status.st_uid == geteuid()
			? file_read_whole(copying->baseline, SHORTCUT_MOST_BYTES, &size, &ignored)
			: NULL;
	bool is_same = stored && size == item->text_bytes && memcmp(stored, item->text, size) == 0;

	copying->values.began = is_same ? status.st_mtime : 0;
	free(stored);
	return is_same;
}

static bool carry_out(struct copying *copying, const struct shortcut_item *item)
{
	char path[PATH_MAX];
	struct error ignored;

	switch (item->kind) {
	case SHORTCUT_JOB_FILE:
	case SHORTCUT_SETTINGS:
		return save_in_folder(copying, item);
	case SHORTCUT_RESULT:
		return TEXT_FORMAT(path, RESULT_PATH_FORMAT, this_node(), copying->values.job) &&
		       save(copying, item, path);
	case SHORTCUT_BASELINE:
		return file_replace(copying->baseline, item->text, item->text_bytes, item->mode, &ignored);
	case SHORTCUT_SAME_BASELINE:
		return has_same_baseline(copying, item);
	default:
		return true;
	}
}

bool shortcut_copy(const struct shortcut *shortcut, struct hole_values *values)
{
	struct copying copying = {0};
	bool is_done = read_job(&copying);

	for (size_t i = 0; is_done && i < shortcut->count; i++)
		is_done = carry_out(&copying, &shortcut->items[i]);
	*values = copying.values;
	return is_done;
}
