/* The first source: the job as the controller and the database know it. */
#include <netdb.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "admin/why/why.h"
#include "controller/accounting.h"
#include "controller/job_rows.h"
#include "util/child.h"
#include "util/file.h"

enum { MOST_NAMED_ADDRESSES = 32, NAME_SERVICE_MS = 3000 };

static bool choose_own_job(struct why *why, struct error *error)
{
	struct slurm_rows rows = {0};
	struct error ignored;
	bool has_answered = accounting_ask_own_jobs(&why->arena, &rows, &ignored);

	has_answered |= job_rows_ask(0, &why->arena, &rows, &ignored);

	const struct slurm_row *row = why_job_choose(&rows, time(NULL));

	if (row)
		TEXT_COPY(why->label, row->label);
	else
		error_set(error, "%s; give a job's id, or its output with --log FILE",
			  has_answered ? "Slurm knows of no job of yours that has ended" : "Slurm can't be asked");
	free(rows.items);
	return why->label[0];
}

bool why_choose_job(struct why *why, struct error *error)
{
	const struct options *options = why->options;
	const char *given = options->operand;
	struct slurm_row wanted;

	if (!given && options->log_count)
		return true;
	if (!given)
		given = getenv("SLURM_JOB_ID");
	if (!given && options->value[OPTION_NO_SLURM])
		return error_set(error, "with --no-slurm, give a job's id, or its output with --log FILE");
	if (!given)
		return choose_own_job(why, error);

	/* A step, as sacct and srun's messages name it, stands for its job. But 4711.out is a file. */
	const char *step = strchrnul(given, '.');

	if (TEXT_FORMAT(why->label, "%.*s", (int)(step - given), given) &&
	    slurm_row_read_label(why->label, &wanted) &&
	    (!step[strspn(step, ".0123456789")] || text_list_holds(".batch .extern .interactive", ' ', step)))
		return true;
	return error_set(error,
			 "'%.100s' is no job; want an id such as 4711, 4711_3 or 4711+1, or a file after --log",
			 given);
}

/* The database is asked even while the controller has the job: it alone has earlier starts, and epilogs' notes. */
static void ask_for_job(struct why *why, const char *label, struct error *of_database, struct error *of_controller)
{
	struct slurm_rows newer = {0};
	struct slurm_row wanted;

	slurm_row_read_label(label, &wanted);
	job_rows_ask(wanted.family, &why->arena, &newer, of_controller);
	free(why->rows.items);
	why->rows = (struct slurm_rows){0};
	accounting_ask_job(label, true, &why->arena, &why->rows, of_database);
	for (size_t i = 0; i < newer.count; i++) {
		why->rows.items = memory_grow(why->rows.items, why->rows.count, sizeof(*newer.items));
		why->rows.items[why->rows.count++] = newer.items[i];
	}
	free(newer.items);
	why_job_free(&why->job);
	why_job_from_rows(&why->rows, label, &why->job);
}

static void list_nodes(struct why *why)
{
	const struct why_job *job = &why->job;
	char noted[LONGEST_NODE_NAME];

	for (size_t i = 0; i < job->start_count; i++)
		for (size_t j = 0; j < job->starts[i].nodes.count; j++)
			why_nodes_add(&why->nodes, job->starts[i].nodes.items[j]);
	/* A note may be all that is left of a start that we stopped. */
	if (why_job_noted_node(job, noted))
		why_nodes_add(&why->nodes, noted);
}

void why_ask_slurm(struct why *why)
{
	struct error of_database = {""}, of_controller = {""};
	struct why_job *job = &why->job;

	if (why->options->value[OPTION_NO_SLURM] || !why->label[0]) {
		why_note_lack(why, SOURCE_SLURM, "Slurm's notes (%s)",
			      why->label[0] ? "--no-slurm" : "no job was named");
		return;
	}
	ask_for_job(why, why->label, &of_database, &of_controller);
	/* Asked for one component, sacct tells nothing of the others. */
	if (job->row && job->row->component != NOT_KNOWN && !text_equal(job->label, why->label)) {
		TEXT_COPY(why->label, job->label);
		ask_for_job(why, why->label, &of_database, &of_controller);
	}
	if (!job->row) {
		why_note_lack(why, SOURCE_SLURM, "Slurm's notes (%s; %s)",
			      of_controller.text[0] ? of_controller.text : "the controller does not know the job",
			      of_database.text[0] ? of_database.text : "sacct shows you no such job");
		return;
	}
	why->sources[SOURCE_SLURM].was_read = true;
	TEXT_COPY(why->label, job->label);
	if (of_database.text[0])
		why_note_lack(why, SOURCE_SLURM, "Slurm's database (%s)", of_database.text);
	list_nodes(why);
	if (of_controller.text[0] || (why->nodes.count && !job_nodes_ask(&why->nodes)))
		why_note_lack(why, SOURCE_SLURM, "the nodes' states (%s)",
			      of_controller.text[0] ? of_controller.text : "the controller did not give them");
}

/* Answers after each, as one address may take all the time. */
static void name_in_child(void *context, int out)
{
	const struct why *why = context;

	for (struct named_address *at = why->addresses; at < why->addresses + why->address_count; at++) {
		struct addrinfo *found;

		if (getaddrinfo(at->address, NULL, &(struct addrinfo){.ai_flags = AI_NUMERICHOST}, &found) != 0)
			continue;
		if (getnameinfo(found->ai_addr, found->ai_addrlen, at->host, sizeof(at->host), NULL, 0,
				NI_NAMEREQD) == 0)
			file_write_all(out, why->addresses, why->address_count * sizeof(*at));
		freeaddrinfo(found);
	}
}

void why_name_addresses(struct why *why)
{
	struct names seen = {0};

	why->addresses = arena_new(&why->arena, MOST_NAMED_ADDRESSES, sizeof(*why->addresses));
	for (size_t i = 0; i < why->verdict.count && why->address_count < MOST_NAMED_ADDRESSES; i++) {
		const char *address = why->verdict.evidence[i]->peer.address;

		if (address[0] && names_add(&seen, address))
			text_copy(why->addresses[why->address_count++].address, sizeof(why->addresses->address),
				  address);
	}
	if (why->address_count)
		child_ask(name_in_child, why, NAME_SERVICE_MS, why->addresses,
			  why->address_count * sizeof(*why->addresses));
	names_free(&seen);
}
