/* Gives this job the files and the record of a shortcut that holds. It can block. */
#pragma once

#include "util/shortcut/file.h"

/* Writes `true` to `out` as soon as the job has its record, which the program must then not write again. */
bool shortcut_copy(const struct shortcut *shortcut, int out);
