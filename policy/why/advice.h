#pragma once

#include "policy/why/answer.h"

/* What to do next, once the rest of the answer is decided. */
void advice_write(const struct why_case *of, struct answer *answer);
