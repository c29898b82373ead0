/* See docs/reference/json.md for the fields. */
#include "admin/cli/json.h"
#include "admin/why/why.h"

enum { WHY_JSON_FORMAT = 1 };

static const char *const source_names[CLUE_SOURCES] = {"slurm", "records", "log"};

static void add_names(json_object *object, const char *key, const struct names *names)
{
	json_object *list = json_add_child(object, key, json_object_new_array());

	for (size_t i = 0; i < names->count; i++)
		json_object_array_add(list, json_object_new_string(names->items[i]));
}

static void add_line(json_object *object, const struct clue *clue)
{
	const struct log_evidence *line = clue->line;
	char path[PATH_MAX];

	TEXT_COPY(path, line->file);
	json_add_text(object, "library", line->library);
	json_add_text(object, "file", text_clean(path));
	json_add_count(object, "line", line->line);
	json_add_count(object, "count", line->count);
	json_add_text(object, "excerpt", line->excerpt);

	json_object *peer = json_add_child(object, "peer", json_object_new_object());

	json_add_text(peer, "node", clue->peer.node ? clue->peer.node : line->peer.host);
	json_add_text(peer, "port", clue->peer.port);
	json_add_flag(peer, "is_guess", clue->peer.is_guess);
	json_add_number(peer, "lid", line->peer.lid);
	json_add_text(peer, "gid", line->peer.gid);
	json_add_text(peer, "address", line->peer.address);
	json_add_number(peer, "rank", line->peer.rank);
}

static void add_clue(json_object *object, const struct clue *clue)
{
	const char *node = clue->place.is_guess ? NULL : clue->place.node;

	json_add_text(object, "source", source_names[clue->source]);
	json_add_text(object, "kind", clue->name);
	json_add_flag(object, "decides", clue->decides);
	json_add_time(object, "time", clue->time);
	json_add_text(object, "node", !node && clue->line ? clue->line->reporter.host : node);
	json_add_text(object, "port", clue->place.port);
	json_add_text(object, "switch", clue->switch_name);
	json_add_text(object, "switch_port", clue->switch_port);
	json_add_text(object, "text", clue->text);
	if (clue->line)
		add_line(object, clue);
}

static void add_start(json_object *object, const struct job_start *start)
{
	json_add_time(object, "began", start->began);
	json_add_time(object, "ended", start->ended);
	json_add_text(object, "state", start->state);
	add_names(object, "nodes", &start->nodes);
}

void why_print_json(const struct why *why, const struct answer *answer)
{
	json_object *root = json_object_new_object();

	json_add_integer(root, "format", WHY_JSON_FORMAT);
	json_add_text(root, "job", why->label);
	json_add_text(root, "cause", job_cause_name(answer->cause));
	json_add_text(root, "certainty", answer->is_confirmed ? "confirmed" : "suspected");
	add_names(root, "nodes", &answer->nodes);
	add_names(root, "addresses", &why->verdict.addresses);
	JSON_ADD_LIST(root, "evidence", answer->clues.items, answer->clues.count, add_clue);
	json_add_count(root, "left_out", why->logs.left_out + answer->lines_left_out);
	json_add_text(root, "advice", answer->advice);
	JSON_ADD_LIST(root, "starts", why->job.starts, why->job.id_count ? why->job.start_count : 0, add_start);

	json_object *sources = json_add_child(root, "sources", json_object_new_object());

	for (enum clue_source source = 0; source < CLUE_SOURCES; source++) {
		json_object *entry = json_add_child(sources, source_names[source], json_object_new_object());

		json_add_flag(entry, "read", why->sources[source].was_read);
		json_add_text(entry, "lacking", why->sources[source].lacking);
	}
	json_print(root);
}
