/* A finished campaign, for people and for programs. */
#pragma once

#include "policy/pairs/campaign.h"

enum verdict pairs_verdict(const struct campaign *campaign);
void pairs_print_matrix(const struct campaign *campaign, int64_t largest_bytes);
void pairs_print_json(const struct campaign *campaign, int64_t largest_bytes);
