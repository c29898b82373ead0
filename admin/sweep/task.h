/*
 * What a sweep's tasks tell it. It only shows that: each node decides its own drain, in root's task.
 *
 * One node writes the result to standard output: the marker, a line of JSON with `job`, `nodes`, `checked` and
 * `without_ports`, and if there was anything to test, the JSON of `pairs` on a line and then its matrix. Any node
 * may write short lines to standard error, which Slurm keeps whole.
 */
#pragma once

#define SWEEP_RESULT_MARKER "fabric-check sweep result 1\n"
#define SWEEP_PROGRESS "sweep progress: " /* TEXT */
#define SWEEP_NOT_DRAINED "sweep kept: "  /* NODE WHY */
