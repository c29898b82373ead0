/* What the unit tests share: expectations for tables, builders of policies and ports, and a scratch folder. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "policy/policy.h"
#include "util/array.h"

/* Declare every test with this: its teardown is what fails a test with an unmet expectation. */
#define TEST(function) cmocka_unit_test_teardown(function, support_teardown)
int support_teardown(void **fixture);

/* Tests take no fixture from cmocka. */
#define NO_STATE __attribute__((unused)) void **fixture // NOLINT(bugprone-macro-parentheses): a parameter

/* Ends a test that qemu-user can't run, if it runs there. */
#define SKIP_UNDER_QEMU(reason) skip_under_qemu(__func__, reason)
void skip_under_qemu(const char *test, const char *reason);

/* A deadline that only a hang reaches, however busy the machine is. */
enum { AMPLE_MS = 60000 };

/* Points `row` at each in turn. The name is one that clang-format lays out as a loop. */
#define foreach(rows) for (const __typeof__((rows)[0]) *row = (rows); row < (rows) + COUNT_OF(rows); row++)

/* Unlike cmocka's assertions these name the row, and go on to the next. A NULL text reads "(none)". */
void expect_text(const char *row, const char *seen, const char *wanted);
void expect_part(const char *row, const char *seen, const char *part);
void expect_number(const char *row, int64_t seen, int64_t wanted);

/* Everything below lasts until the test ends. */
const char *formatted(const char *format, ...) PRINTF_LIKE(1);

const struct policy *policy_from(const char *text);

/* The only group of a policy, from its keys: "ports: [{rate: 200}]". */
const struct group *group_from(const char *keys);

/* A ConnectX-6 port on InfiniBand at 200 Gb/s that has passed its loopback. */
struct port_facts healthy_port(const char *device, int number);

/* One word a device, from mlx5_0 on: "ok down slow+old-firmware". support.c lists the words. */
struct node_facts *node_from(const char *ports);

/* "fail port-down mlx5_0:1; drain ofed" */
const char *findings_text(const struct findings *findings);

const char *scratch_folder(void);
void scratch_empty(void);

/* Paths are below the scratch folder. These make the folders on the way. */
const char *scratch_path(const char *path);
void scratch_write(const char *path, const char *content);
void scratch_link(const char *path, const char *target);

/* A loopback's outcome, with a failure told apart by its step. */
enum { LOOPBACK_OPEN_FAILED = 100, LOOPBACK_TRANSFER_FAILED };
int loopback_end(const struct probe_result *loopback);
