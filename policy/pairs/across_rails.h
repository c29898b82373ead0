/*
 * Whether the job's RoCE rails reach each other. Many fabrics are built so that they don't, so this is no finding.
 *
 * A pair whose like rails have passed sends from each rail to the next. A break in that circle cuts two of its
 * transfers, so one failure is only a bad path. Where there is a second pair, it must fail too. A link test spares
 * the job that wait if most of its nodes remember the answer.
 */
#pragma once

#include "policy/pairs/pair_check.h"

/* After pair_check_run. It adds nothing to the pair check. */
struct rail_reach across_rails_try(const struct pair_check *pair_check);
