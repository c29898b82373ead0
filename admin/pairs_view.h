/* A finished pair check, for people and for programs. */
#pragma once

#include "policy/pairs/pair_check.h"

enum verdict pairs_verdict(const struct pair_check *pair_check);
void pairs_print_matrix(const struct pair_check *pair_check);
void pairs_print_json(const struct pair_check *pair_check);
