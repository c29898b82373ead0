/* May the libraries that a group names be loaded, as root or as the installer's account? None is loaded here. */
#include <unistd.h>

#include "admin/doctor/doctor.h"
#include "probe/installer.h"
#include "probe/trust.h"
#include "probe/ucx/session.h"
#include "util/child.h"
#include "util/file.h"

enum { LOOK_MS = 10000 };

struct question {
	const char *installer;
	const struct variables *variables;
	bool is_about_ucx;
	const char *folder; /* of a named build */
	char path[PATH_MAX];
};

struct answer {
	enum probe_outcome outcome;
	struct distrust why;
	bool is_roots;
};

static bool files_are_trusted(const void *context, struct distrust *why)
{
	const struct question *question = context;

	if (!question->is_about_ucx)
		return variables_are_trusted(question->variables, why);
	return (!question->folder || trust_path(question->path, why)) &&
	       ucx_is_trusted(question->folder, question->variables, why);
}

static void answer_in_child(void *context, int out)
{
	const struct question *question = context;
	struct answer answer = {0};

	answer.is_roots = files_are_trusted(question, &answer.why);
	answer.outcome = installer_admit(
		&(struct admission){question->installer, NULL, files_are_trusted, question}, &answer.why);
	file_write_all(out, &answer, sizeof(answer));
}

static void ask(const struct doctor *doctor, const struct question *question)
{
	struct answer answer;

	if (!child_ask(answer_in_child, question, LOOK_MS, &answer, sizeof(answer)))
		doctor_note(doctor, VERDICT_UNKNOWN, NULL, "looking at %s gave no answer", question->path);
	else if (answer.outcome == PROBE_INCONCLUSIVE)
		doctor_note(doctor, VERDICT_UNKNOWN, answer.why.remedy, "%s", answer.why.error.text);
	else if (answer.outcome != PROBE_PASSED)
		note_untrusted(doctor, question->path, &answer.why);
	else if (!answer.is_roots)
		doctor_note(doctor, VERDICT_PASS, NULL, "%s is tried as %s, and not as root", question->path,
			    question->installer);
	else if (question->folder)
		doctor_note(doctor, VERDICT_PASS, NULL, "only root can change the UCX in %s", question->folder);
}

void middleware_check(const struct doctor *doctor, const struct group *group)
{
	const struct texts *folders = &group->ucx.libraries;
	struct variables variables = {0};
	struct question question = {group->settings.checks.installer, &variables,
				    .is_about_ucx = group->consumers & BIT(CONSUMER_UCX), .path = UCX_LIBRARY};

	for (size_t i = 0; i < group->env.count; i++)
		variables_set(&variables, group->env.items[i].name, group->env.items[i].value);
	if (question.is_about_ucx && folders->count == 0)
		ask(doctor, &question);
	for (size_t i = 0; question.is_about_ucx && i < folders->count; i++) {
		question.folder = folders->items[i];
		TEXT_FORMAT(question.path, "%s/" UCX_LIBRARY, question.folder);
		ask(doctor, &question);
	}
	if (!question.is_about_ucx && (group->consumers & (BIT(CONSUMER_LIBFABRIC) | BIT(CONSUMER_DAPL)))) {
		TEXT_COPY(question.path, "what the group's env names");
		ask(doctor, &question);
	}
	variables_free(&variables);
}
