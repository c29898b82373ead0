/* Reads below a root folder: "/" on a live node, or a captured tree. Any of these can block, so use a child. */
#pragma once

#include <sys/stat.h>

#include "util/text.h"

struct sysfs {
	int root;
	bool is_live;
	int trouble; /* the errno of a read that failed for our own lack, which must not pass for an absent fact */
};

/* `sysroot` is NULL on a live node. Fails, with errno, unless it holds a sys folder. */
bool sysfs_open(struct sysfs *sysfs, const char *sysroot);
void sysfs_close(struct sysfs *sysfs);

/* The file's start, trimmed. On failure it is empty. Paths are relative to the root. */
bool sysfs_text(struct sysfs *sysfs, char *buffer, size_t size, const char *path, ...) PRINTF_LIKE(4);

/* Not trimmed. */
bool sysfs_raw_text(struct sysfs *sysfs, char *buffer, size_t size, const char *path);

/* The number that the file starts with, or NOT_KNOWN. */
int64_t sysfs_number(struct sysfs *sysfs, int base, const char *path, ...) PRINTF_LIKE(3);

/* The last part of a link's target. On failure it is empty. */
bool sysfs_link(struct sysfs *sysfs, char *buffer, size_t size, const char *path, ...) PRINTF_LIKE(4);

/* True of a link that dangles, too. */
bool sysfs_exists(struct sysfs *sysfs, const char *path, ...) PRINTF_LIKE(2);

/* Follows links. */
bool sysfs_status(struct sysfs *sysfs, const char *path, struct stat *status);

/* A folder in sysfs gets a new one each time it is made. 0 on failure. */
uint64_t sysfs_inode(struct sysfs *sysfs, const char *path, ...) PRINTF_LIKE(2);

/* Whether `text` is among the file's first few thousand bytes. */
bool sysfs_contains(struct sysfs *sysfs, const char *text, const char *path, ...) PRINTF_LIKE(3);

/* A folder's names in natural order; none if it can't be read. */
struct listing {
	struct dirent **entries;
	size_t count;
};

struct listing sysfs_list(struct sysfs *sysfs, const char *path, ...) PRINTF_LIKE(2);
const char *listing_name(const struct listing *listing, size_t index);
void listing_free(struct listing *listing);

#define DEVICE_PATH "sys/class/infiniband/%s"
#define PORT_PATH DEVICE_PATH "/ports/%d"
#define NETDEV_PATH "sys/class/net/%s"
