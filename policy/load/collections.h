/* Readers of the keys whose own keys the admin chooses, and of lists with a vocabulary. */
#pragma once

#include "policy/load/reader.h"

read_function read_severities; /* enum severity[CODE_COUNT], over what it holds */
read_function read_codes;      /* bool[CODE_COUNT] */
read_function read_counters;   /* struct counter_limits, over what it holds */
read_function read_versions;   /* struct texts */
read_function read_firmware;   /* struct firmware_rules */
read_function read_variables;  /* struct site_variables */
read_function read_transports; /* struct texts */
read_function read_modules;    /* struct texts */
read_function read_partitions; /* struct texts */
read_function read_folders;    /* struct texts */
