/* Writes a shortcut's record for this job, in a child, as the records' disk may hang. */
#pragma once

#include "spank/light_child.h"
#include "util/shortcut/file.h"
#include "util/shortcut/holes.h"

enum light_answer shortcut_record(const struct shortcut *shortcut, const struct hole_values *values,
				  int64_t deadline_ms);
