/* Is fabric-check installed well on this node? It changes nothing. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "admin/cli/commands.h"
#include "admin/doctor/doctor.h"
#include "util/array.h"
#include "util/child.h"
#include "util/clock.h"
#include "util/file.h"

enum { EXAMINATION_MS = 20000 };

static const struct examination {
	const char *topic;
	void (*examine)(const struct patient *patient);
	bool needs_slurm;
} examinations[] = {
	{"plugin", examine_plugin, true},  {"program", examine_program, false},
	{"policy", examine_policy, false}, {"folders", examine_folders, false},
	{"flags", examine_flags, true},	   {"timeouts", examine_timeouts, true},
	{"health", examine_health, true},  {"memlock", examine_memlock, true},
	{"munge", examine_munge, true},	   {"controller", examine_controller, true},
};

const char *doctor_change(const char *format, ...)
{
	static struct note kept;
	va_list values;

	va_start(values, format);
	vsnprintf(kept.change, sizeof(kept.change), format, values);
	va_end(values);
	return kept.change;
}

void doctor_note(const struct patient *patient, enum verdict verdict, const char *change, const char *format, ...)
{
	struct note note = {.verdict = verdict};
	va_list values;

	va_start(values, format);
	vsnprintf(note.text, sizeof(note.text), format, values);
	va_end(values);
	TEXT_COPY(note.change, change ? change : "");
	file_write_all(patient->out, &note, sizeof(note));
}

static void print_note(const char *topic, struct note *note, unsigned *verdicts)
{
	printf("%-7s %-10s %s\n", note->verdict == VERDICT_PASS ? "ok" : verdict_name(note->verdict), topic,
	       text_clean(note->text));
	if (note->change[0])
		printf("%-18s -> %s\n", "", text_clean(note->change));
	fflush(stdout);
	*verdicts |= BIT(note->verdict);
}

struct visit {
	struct patient *patient;
	const struct examination *examination;
};

static void examine_in_child(void *context, int out)
{
	const struct visit *visit = context;

	visit->patient->out = out;
	visit->examination->examine(visit->patient);
}

static void run(struct patient *patient, const struct examination *examination, unsigned *verdicts)
{
	struct child child;
	struct note note;

	child_start(&child, examine_in_child, &(struct visit){patient, examination});
	child_await(&child, 1, clock_now_ms() + EXAMINATION_MS);
	for (size_t at = 0; at + sizeof(note) <= child.length; at += sizeof(note)) {
		memcpy(&note, child.output + at, sizeof(note));
		print_note(examination->topic, &note, verdicts);
	}
	if (child.end != CHILD_EXITED)
		print_note(examination->topic,
			   &(struct note){VERDICT_UNKNOWN, "gave no answer; look for a hung file system", ""},
			   verdicts);
	child_free(&child);
}

static void find_line_in_child(void *context, int out)
{
	struct patient *patient = context;

	plugstack_find(&patient->slurm, &patient->line);
	file_write_all(out, &patient->line, sizeof(patient->line));
}

int command_doctor(const struct options *options)
{
	static const enum verdict worst_first[] = {VERDICT_FAIL, VERDICT_UNKNOWN, VERDICT_WARN};
	static struct patient patient = {.line = {.program = PROGRAM_PATH, .policy = DEFAULT_POLICY_PATH}};
	unsigned verdicts = 0;

	patient.node = options_node(options);
	installation_read(&patient.slurm);
	if (patient.slurm.is_known)
		child_ask(find_line_in_child, &patient, EXAMINATION_MS, &patient.line, sizeof(patient.line));
	else
		print_note(
			"slurm",
			&(struct note){VERDICT_UNKNOWN,
				       "no Slurm is configured here, or its configuration does not load, so only "
				       "our own files are examined",
				       "see what scontrol ping says, or set SLURM_CONF"},
			&verdicts);
	if (options->value[OPTION_POLICY])
		TEXT_COPY(patient.line.policy, options->value[OPTION_POLICY]);
	for (size_t i = 0; i < COUNT_OF(examinations); i++)
		if (patient.slurm.is_known || !examinations[i].needs_slurm)
			run(&patient, &examinations[i], &verdicts);
	for (size_t i = 0; i < COUNT_OF(worst_first); i++)
		if (verdicts & BIT(worst_first[i]))
			return (int)worst_first[i];
	return VERDICT_PASS;
}
