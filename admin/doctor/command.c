/* Is fabric-check installed well on this node? It changes nothing. */
#include <stdarg.h>
#include <stdio.h>

#include "admin/cli/commands.h"
#include "admin/doctor/doctor.h"
#include "admin/doctor/slurm_conf.h"
#include "util/array.h"
#include "util/child.h"
#include "util/clock.h"
#include "util/file.h"

#define NO_ANSWER "gave no answer; look for a hung file system"

enum { CHECK_MS = 20000 };
enum { NEEDS_SLURM = 1, NEEDS_PLUGSTACK = 2, ABOUT_SLURM_CONF = NEEDS_SLURM | 4 };

static const struct {
	const char *topic;
	void (*check)(const struct doctor *doctor);
	unsigned needs;
} checks[] = {
	{"plugin", check_plugin, NEEDS_SLURM | NEEDS_PLUGSTACK},
	{"program", check_program, NEEDS_PLUGSTACK},
	{"policy", check_policy, NEEDS_PLUGSTACK},
	{"folders", check_folders, 0},
	{"site", check_site, NEEDS_PLUGSTACK},
	{"flags", check_flags, ABOUT_SLURM_CONF | NEEDS_PLUGSTACK},
	{"timeouts", check_timeouts, ABOUT_SLURM_CONF | NEEDS_PLUGSTACK},
	{"health", check_health, ABOUT_SLURM_CONF | NEEDS_PLUGSTACK},
	{"memlock", check_memlock, ABOUT_SLURM_CONF},
	{"jobs", check_jobs, ABOUT_SLURM_CONF},
	{"power", check_power, ABOUT_SLURM_CONF},
	{"munge", check_munge, NEEDS_SLURM},
	{"key", check_key, NEEDS_SLURM | NEEDS_PLUGSTACK},
	{"link test", check_link_test, NEEDS_SLURM | NEEDS_PLUGSTACK},
	{"controller", check_controller, NEEDS_SLURM},
	{"watch", check_watch, NEEDS_SLURM | NEEDS_PLUGSTACK},
};

struct note {
	enum verdict verdict;
	char text[1024], change[1024];
	char setting[1024]; /* KEY=VALUE, if the change is that; `change` is then where it goes */
	bool replaces_a_line;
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

void doctor_suggest(const struct doctor *doctor, enum verdict verdict, const char *key, const char *value,
		    const char *format, ...)
{
	struct note note = {.verdict = verdict};
	struct conf_line line;
	va_list values;

	va_start(values, format);
	vsnprintf(note.text, sizeof(note.text), format, values);
	va_end(values);
	slurm_conf_find(&doctor->slurm, key, &line);
	note.replaces_a_line = line.place[0];
	TEXT_COPY(note.change, line.place[0] ? line.place : doctor->slurm.conf);
	TEXT_FORMAT(note.setting, "%s=%s", key, value);
	file_write_all(doctor->out, &note, sizeof(note));
}

/* All but a setting that the site should make is a comment. */
static void print_for_slurm_conf(const struct note *note)
{
	if (note->verdict == VERDICT_PASS && !note->change[0])
		return;
	printf("# %s\n", note->text);
	if (note->setting[0])
		printf("# %s %s\n%s%s\n", note->replaces_a_line ? "In place of the one at" : "Add to", note->change,
		       note->verdict == VERDICT_PASS ? "#" : "", note->setting);
	else if (note->change[0])
		printf("# -> %s\n", note->change);
	putchar('\n');
}

static void print_as_row(const char *topic, const struct note *note)
{
	printf("%-7s %-10s %s\n", note->verdict == VERDICT_PASS ? "ok" : verdict_name(note->verdict), topic,
	       note->text);
	if (note->change[0])
		printf("%-18s -> %s%s%s\n", "", note->change, note->setting[0] ? ": " : "", note->setting);
}

static void print_note(struct doctor *doctor, const char *topic, struct note *note)
{
	text_clean(note->text);
	text_clean(note->change);
	text_clean(note->setting);
	if (doctor->is_for_slurm_conf)
		print_for_slurm_conf(note);
	else
		print_as_row(topic, note);
	fflush(stdout);
	doctor->verdicts |= BIT(note->verdict);
}

static void check_in_child(void *context, int out)
{
	struct doctor *doctor = context;

	doctor->out = out;
	doctor->check(doctor);
}

static void run(struct doctor *doctor, const char *topic)
{
	struct child child;

	child_start(&child, check_in_child, doctor);
	child_await(&child, 1, clock_now_ms() + CHECK_MS);
	for (size_t i = 0; i < child.length / sizeof(struct note); i++)
		print_note(doctor, topic, (struct note *)child.output + i);
	/* Every check has something to say, so silence is no pass. */
	if (child.end != CHILD_EXITED || child.length == 0)
		print_note(doctor, topic, &(struct note){VERDICT_UNKNOWN, .text = NO_ANSWER});
	child_free(&child);
}

static void find_line_in_child(void *context, int out)
{
	struct doctor *doctor = context;

	plugstack_find(&doctor->slurm, &doctor->line);
	file_write_all(out, &doctor->line, sizeof(doctor->line));
}

static int exit_status(const struct doctor *doctor)
{
	static const enum verdict worst_first[] = {VERDICT_FAIL, VERDICT_UNKNOWN, VERDICT_WARN};

	if (doctor->is_for_slurm_conf)
		return doctor->verdicts & BIT(VERDICT_UNKNOWN) ? VERDICT_UNKNOWN : VERDICT_PASS;
	for (size_t i = 0; i < COUNT_OF(worst_first); i++)
		if (doctor->verdicts & BIT(worst_first[i]))
			return (int)worst_first[i];
	return VERDICT_PASS;
}

int command_doctor(const struct options *options)
{
	static struct doctor doctor = {.line = {.program = PROGRAM_PATH, .policy = DEFAULT_POLICY_PATH}};
	unsigned missing = 0;

	doctor.node = options_node(options);
	doctor.is_for_slurm_conf = options->value[OPTION_SLURM_CONF] != NULL;
	installation_read(&doctor.slurm);
	if (!doctor.slurm.setup.is_known) {
		missing = NEEDS_SLURM;
		print_note(&doctor, "slurm",
			   &(struct note){VERDICT_UNKNOWN,
					  .text = "no Slurm is configured here, or its configuration does not load",
					  .change = "see what scontrol ping says, or set SLURM_CONF"});
	} else if (!child_ask(find_line_in_child, &doctor, CHECK_MS, &doctor.line, sizeof(doctor.line))) {
		/* Our line may name another program and policy than the defaults. */
		missing = NEEDS_PLUGSTACK;
		print_note(&doctor, "plugstack", &(struct note){VERDICT_UNKNOWN, .text = NO_ANSWER});
	}
	if (options->value[OPTION_POLICY])
		TEXT_COPY(doctor.line.policy, options->value[OPTION_POLICY]);

	unsigned wanted = doctor.is_for_slurm_conf ? ABOUT_SLURM_CONF : 0;

	for (size_t i = 0; i < COUNT_OF(checks); i++) {
		doctor.check = checks[i].check;
		if (!(checks[i].needs & missing) && (checks[i].needs & wanted) == wanted)
			run(&doctor, checks[i].topic);
	}
	if (doctor.is_for_slurm_conf && doctor.verdicts == BIT(VERDICT_PASS))
		printf("# %s needs no change\n", doctor.slurm.conf);
	return exit_status(&doctor);
}
