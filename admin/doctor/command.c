/* Is fabric-check installed well on this node? It changes nothing. */
#include <stdarg.h>
#include <stdio.h>

#include "admin/cli/commands.h"
#include "admin/doctor/doctor.h"
#include "util/array.h"
#include "util/child.h"
#include "util/clock.h"
#include "util/file.h"

#define NO_ANSWER "gave no answer; look for a hung file system"

enum { CHECK_MS = 20000 };
enum { NEEDS_SLURM = 1, NEEDS_PLUGSTACK = 2 };

static const struct {
	const char *topic;
	void (*check)(const struct doctor *doctor);
	unsigned needs;
} checks[] = {
	{"plugin", check_plugin, NEEDS_SLURM | NEEDS_PLUGSTACK},
	{"program", check_program, NEEDS_PLUGSTACK},
	{"policy", check_policy, NEEDS_PLUGSTACK},
	{"folders", check_folders, 0},
	{"flags", check_flags, NEEDS_SLURM | NEEDS_PLUGSTACK},
	{"timeouts", check_timeouts, NEEDS_SLURM | NEEDS_PLUGSTACK},
	{"health", check_health, NEEDS_SLURM | NEEDS_PLUGSTACK},
	{"memlock", check_memlock, NEEDS_SLURM},
	{"munge", check_munge, NEEDS_SLURM},
	{"controller", check_controller, NEEDS_SLURM},
};

struct note {
	enum verdict verdict;
	char text[1024], change[1024];
};

const char *doctor_change(const char *format, ...)
{
	static char kept[1024];
	va_list values;

	va_start(values, format);
	vsnprintf(kept, sizeof(kept), format, values);
	va_end(values);
	return kept;
}

void doctor_note(const struct doctor *doctor, enum verdict verdict, const char *change, const char *format, ...)
{
	struct note note = {.verdict = verdict};
	va_list values;

	va_start(values, format);
	vsnprintf(note.text, sizeof(note.text), format, values);
	va_end(values);
	TEXT_COPY(note.change, change ? change : "");
	file_write_all(doctor->out, &note, sizeof(note));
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

static void check_in_child(void *context, int out)
{
	struct doctor *doctor = context;

	doctor->out = out;
	doctor->check(doctor);
}

static void run(struct doctor *doctor, const char *topic, unsigned *verdicts)
{
	struct child child;

	child_start(&child, check_in_child, doctor);
	child_await(&child, 1, clock_now_ms() + CHECK_MS);
	for (size_t i = 0; i < child.length / sizeof(struct note); i++)
		print_note(topic, (struct note *)child.output + i, verdicts);
	/* Every check has something to say, so silence is no pass. */
	if (child.end != CHILD_EXITED || child.length == 0)
		print_note(topic, &(struct note){VERDICT_UNKNOWN, NO_ANSWER, ""}, verdicts);
	child_free(&child);
}

static void find_line_in_child(void *context, int out)
{
	struct doctor *doctor = context;

	plugstack_find(&doctor->slurm, &doctor->line);
	file_write_all(out, &doctor->line, sizeof(doctor->line));
}

int command_doctor(const struct options *options)
{
	static const enum verdict worst_first[] = {VERDICT_FAIL, VERDICT_UNKNOWN, VERDICT_WARN};
	static struct doctor doctor = {.line = {.program = PROGRAM_PATH, .policy = DEFAULT_POLICY_PATH}};
	unsigned verdicts = 0, missing = 0;

	doctor.node = options_node(options);
	installation_read(&doctor.slurm);
	if (!doctor.slurm.is_known) {
		missing = NEEDS_SLURM;
		print_note("slurm",
			   &(struct note){VERDICT_UNKNOWN,
					  "no Slurm is configured here, or its configuration does not load, so "
					  "only our own files are examined",
					  "see what scontrol ping says, or set SLURM_CONF"},
			   &verdicts);
	} else if (!child_ask(find_line_in_child, &doctor, CHECK_MS, &doctor.line, sizeof(doctor.line))) {
		/* Our line may name another program and policy than the defaults. */
		missing = NEEDS_PLUGSTACK;
		print_note("plugstack", &(struct note){VERDICT_UNKNOWN, NO_ANSWER, ""}, &verdicts);
	}
	if (options->value[OPTION_POLICY])
		TEXT_COPY(doctor.line.policy, options->value[OPTION_POLICY]);
	for (size_t i = 0; i < COUNT_OF(checks); i++) {
		doctor.check = checks[i].check;
		if (!(checks[i].needs & missing))
			run(&doctor, checks[i].topic, &verdicts);
	}
	for (size_t i = 0; i < COUNT_OF(worst_first); i++)
		if (verdicts & BIT(worst_first[i]))
			return (int)worst_first[i];
	return VERDICT_PASS;
}
