/* Readers of single values, each beside the type that it fills. */
#pragma once

#include "policy/load/reader.h"

read_function read_section;	  /* whatever key->keys describes */
read_function read_text;	  /* const char * */
read_function read_text_any_case; /* const char *, whose letter case has no meaning */
read_function read_choice;	  /* an enum */
read_function read_choices;	  /* unsigned, a bit for each */
read_function read_flag;	  /* bool */
read_function read_count;	  /* int */
read_function read_duration;	  /* int64_t, in ms */
read_function read_latency;	  /* int, in ns */
read_function read_size;	  /* int64_t, in bytes */
read_function read_rate;	  /* int, in Mb/s */
read_function read_width;	  /* int, in lanes */
read_function read_mtu;		  /* int, in bytes */
read_function read_pkey;	  /* int */
read_function read_date;	  /* int, as YYYYMMDD */
read_function read_budget;	  /* struct portion */
read_function read_bandwidth;	  /* struct portion */
read_function read_growth;	  /* struct counter_limit, which has its name already */
read_function read_port_span;	  /* struct port_span */
read_function read_subnet;	  /* struct subnet */
read_function read_hosts;	  /* struct hosts * */

/* What read_mtu makes of `mtu: auto`, until the groups are read. It then stands for a key that is left out. */
enum { MTU_AUTO = 0 };
