/* Each line is END=VALUE: the files of ./tree whose paths end so hold that value. A \r in it stands for a \n. */
#include <fcntl.h>
#include <ftw.h>
#include <unistd.h>

#include "tests/fuzz/node.h"
#include "tests/fuzz/support.h"

static const char policy_text[] =
	"{version: 1, counters: {SYMBOL_ERROR: 1/h}, groups: [{export: [ucx, openmpi, dapl, libfabric, nccl],"
	" stack: {ofed: '>=5.8', rdma_core: '>=44', modules: [ib_core, ib_umad]}, ports: ["
	"  {match: {link_layer: ethernet}, rate: 400, mtu: 4096, subnet: 10.20.0.0/16, count: 0},"
	"  {match: {driver: mlx5}, rate: 200, width: 4x, pkey: 0x8001, ipoib: true, firmware: {MT_*: '>=20.31'}},"
	"  {firmware: 20.*}]}]}";

static struct file {
	char path[256], sound[128];
	int fd;
	bool is_changed;
} files[256];
static size_t file_count;

static int note_file(const char *path, const struct stat *status, int type, struct FTW *place)
{
	(void)status, (void)place;
	if (type != FTW_F)
		return 0;
	REQUIRE(file_count < COUNT_OF(files));

	struct file *file = &files[file_count++];

	file->fd = open(path, O_RDWR);
	REQUIRE(TEXT_COPY(file->path, path) && read(file->fd, file->sound, sizeof(file->sound) - 1) > 0);
	return 0;
}

static void put(struct file *file, const char *value)
{
	size_t size = strlen(value);

	REQUIRE(pwrite(file->fd, value, size, 0) == (ssize_t)size && ftruncate(file->fd, (off_t)size) == 0);
	file->is_changed = value != file->sound;
}

__attribute__((no_sanitize("coverage"))) static void apply(char *line)
{
	const char *end = strsep(&line, "=");

	if (!line || !end[0])
		return;
	for (char *at = line; (at = strchr(at, '\r'));)
		*at = '\n';
	for (struct file *file = files; file < files + file_count; file++)
		if (strlen(file->path) >= strlen(end) && text_equal(strchr(file->path, '\0') - strlen(end), end))
			put(file, line);
}

void fuzz(char *input, size_t size)
{
	static const struct policy *policy;
	struct error error;

	(void)size;
	if (!policy) {
		policy = policy_parse("policy", policy_text, strlen(policy_text), &error);
		REQUIRE(policy && nftw("tree", note_file, 16, FTW_PHYS) == 0);
	}
	while (*input)
		apply(take_line(&input));
	node_check(policy, policy->groups.items);
	for (struct file *file = files; file < files + file_count; file++)
		if (file->is_changed)
			put(file, file->sound);
}
