/* fabric-check why: was it the network? It only reads, and with the caller's rights. */
#include <stdlib.h>

#include "admin/cli/commands.h"
#include "admin/cli/complain.h"
#include "admin/why/why.h"
#include "probe/logs/reader.h"

void why_note_lack(struct why *why, enum clue_source source, const char *format, ...)
{
	va_list values;

	va_start(values, format);

	char *text = memory_format(format, values);

	va_end(values);
	TEXT_JOIN(why->sources[source].lacking, "; ", text_clean(text));
	free(text);
}

static bool gather(struct why *why, struct error *error)
{
	if (!why_choose_job(why, error))
		return false;
	why_ask_slurm(why);
	if (!why_read_logs(why, error))
		return false;
	log_verdict_reach(&why->logs, &why->verdict);
	if (!why_read_records(why, error))
		return false;
	/* Without Slurm, only the records have told when the job ran. */
	if (why->job.id_count) {
		log_verdict_free(&why->verdict);
		logs_keep_to_job(&why->job, &why->logs);
		log_verdict_reach(&why->logs, &why->verdict);
	}
	if (why->job.row)
		why_name_addresses(why);
	for (enum clue_source source = 0; source < CLUE_SOURCES; source++)
		if (why->sources[source].was_read)
			return true;
	return error_set(error, "nothing is known of job %s; give its output with --log FILE. Lacking: %s; %s",
			 why->label, why->sources[SOURCE_SLURM].lacking, why->sources[SOURCE_RECORDS].lacking);
}

/* The evidence must not pass for the whole story where some nodes have not told theirs. */
static void note_silent_nodes(struct why *why, const struct why_case *of, const struct answer *answer)
{
	if (!answer->start || !answer->start->ended || !why->job.id_count ||
	    !why->sources[SOURCE_RECORDS].was_read ||
	    (answer->clues.count && answer->clues.items->kind == CLUE_STOPPED))
		return;

	struct names silent = nodes_without_epilog(of, answer->start);

	if (silent.count)
		why_note_lack(why, SOURCE_RECORDS, "the records of the job's end on %.300s",
			      names_fold(&silent, &why->arena));
	names_free(&silent);
}

static void tell(struct why *why)
{
	struct why_case of = {.job = &why->job,
			      .nodes = &why->nodes,
			      .logs = &why->verdict,
			      .logs_were_read = why->sources[SOURCE_LOG].was_read,
			      .logs_were_cut = why->logs.left_out,
			      .addresses = why->addresses,
			      .address_count = why->address_count};
	struct answer answer;

	answer_reach(&of, &answer);
	note_silent_nodes(why, &of, &answer);
	(why->options->value[OPTION_JSON] ? why_print_json : why_print_text)(why, &answer);
	answer_free(&answer);
}

int command_why(const struct options *options)
{
	struct why why = {.options = options};
	struct error error;
	int status = 0;

	if (gather(&why, &error))
		tell(&why);
	else
		status = complain("%s", error.text);
	log_verdict_free(&why.verdict);
	job_logs_free(&why.logs);
	why_nodes_free(&why.nodes);
	why_job_free(&why.job);
	free(why.rows.items);
	arena_free(&why.arena);
	return status;
}
