/* Slurm's host lists, whose C type differs between its releases. None of this needs a running Slurm. */
#pragma once

#include "util/error.h"

enum { MOST_HOSTS = 1000000, LONGEST_NODE_NAME = 256 };

struct hosts;

/* NULL if the text is no host list or is past a limit. An empty text is an empty list. */
struct hosts *hosts_parse(const char *text, struct error *error);
/* As it was parsed, with the names that were shifted since. */
struct hosts *hosts_copy(const struct hosts *hosts);
void hosts_free(struct hosts *hosts);

/* The names and ranges that Slurm would keep for this text: what its memory grows with. */
size_t hosts_pieces(const char *text);

size_t hosts_count(struct hosts *hosts);

/* The name's place in a list from which nothing was shifted, or -1. */
int hosts_find(struct hosts *hosts, const char *name);

/* Whether that many calls of hosts_find cost less than shifting every name of a copy. */
bool hosts_search_beats_walk(struct hosts *hosts, size_t searches);

/* Removes the first name and copies it; false once the list is empty. */
bool hosts_shift(struct hosts *hosts, char *name, size_t size);

/* The list as Slurm writes it, in its order: "cn[001-003,007],io1". The caller frees the text. */
char *hosts_text(struct hosts *hosts);

/* The same for these names. Each is taken as it is: brackets and commas in one are not expanded. */
char *hosts_fold(const char *const *names, size_t count);

/* For qsort and bsearch on names: cn9 comes before cn10. */
int hosts_name_order(const void *left, const void *right);

/* Sorts the names first, so that the list is short. */
char *hosts_fold_sorted(const char **names, size_t count);
