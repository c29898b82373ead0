/* In NHC every line that matches a node applies, and here only its first group. So each set of lines is a group. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "admin/cli/complain.h"
#include "admin/policy/draft.h"
#include "admin/policy/nhc.h"
#include "policy/match.h"

#define MTU_IS_UNSAID "each port's own; give a number if jobs span unlike groups"

/* Whether a port that meets `line` may be the very one that meets `other`, which would then own it. */
static bool is_covered_by(const struct nhc_line *line, const struct nhc_line *other)
{
	if (line->device && (!other->device || !text_equal(line->device, other->device)))
		return false;
	if (line->port != other->port && line->port != NOT_KNOWN)
		return false;
	if (line->port != other->port || !line->device != !other->device)
		return other->rate_mbps == NOT_KNOWN || other->rate_mbps >= line->rate_mbps;
	return other->rate_mbps > line->rate_mbps || (other->rate_mbps == line->rate_mbps && other < line);
}

static bool needs_a_rule(const struct nhc_set *set, size_t index)
{
	struct nhc_line *line = set->lines[index];

	if (!nhc_line_is_link(line))
		return false;
	for (size_t i = 0; i < set->count; i++) {
		if (nhc_line_is_link(set->lines[i]) && is_covered_by(line, set->lines[i])) {
			line->is_carried |=
				line->rate_mbps == set->lines[i]->rate_mbps || line->rate_mbps == NOT_KNOWN;
			return false;
		}
	}
	return true;
}

/* Only for a rule that names the same device: one for any port would put other cards out of policy. */
static void write_firmware(const struct nhc_set *set, const char *device, struct draft *draft)
{
	for (size_t i = 0; device && i < set->count; i++) {
		if (set->lines[i]->firmware && text_equal(set->lines[i]->device, device)) {
			draft_key(draft, NULL, "firmware: '%s'", set->lines[i]->firmware);
			set->lines[i]->is_carried = true;
			set->lines[i]->last_carried_to = set;
			return;
		}
	}
}

/* A mount does not say which port it uses, so only a group with one rule leaves no doubt. */
static void write_use(const struct nhc_set *set, struct draft *draft)
{
	size_t rules = 0, mounts = 0;

	for (size_t i = 0; i < set->count; i++)
		mounts += set->lines[i]->is_mount;
	for (size_t i = 0; i < set->count && mounts && rules < 2; i++)
		rules += needs_a_rule(set, i);
	for (size_t i = 0; i < set->count; i++)
		set->lines[i]->has_several_rules |= rules > 1;
	if (rules == 1)
		draft_key(draft, "NHC also wants a file system over RDMA", "use: both");
}

/* Such as Azure's front end, mlx5_an0. Any other of half the speed may be the jobs' own fabric, beside newer
 * storage. */
static bool is_side_port(const struct nhc_line *line, const struct nhc_set *set)
{
	return line->device && line->rate_mbps != NOT_KNOWN && line->rate_mbps < set->top_rate_mbps &&
	       (line->rate_mbps * 4 <= set->top_rate_mbps || text_starts(line->device, "mlx5_an"));
}

/* NHC's lines say what to watch, and not what jobs may use. */
static void write_other_rails(const struct nhc_set *set, bool needs_mtu, struct draft *draft)
{
	fputs("      - match: {}        # jobs also get the ports that NHC does not watch; add link_layer to keep "
	      "side ports from them\n",
	      draft->out);
	draft_key(draft, "none of them is needed", "count: 0");
	if (set->top_rate_mbps != NOT_KNOWN)
		draft_key(draft, "slower ones are spares", "rate: %g", set->rail_rate_mbps / 1000.0);
	if (needs_mtu)
		draft_key(draft, MTU_IS_UNSAID, "mtu: auto");
}

static void write_rule(const struct nhc_set *set, struct nhc_line *line, bool needs_mtu, struct draft *draft)
{
	fputs("      - match: {", draft->out);
	if (line->device) {
		fputs("name: ", draft->out);
		draft_literal(draft, line->device);
	}
	if (line->port != NOT_KNOWN)
		fprintf(draft->out, ", port: %d", line->port);
	fprintf(draft->out, "}   # line %zu%s\n", line->number,
		line->device ? "" : "; any port, as in NHC: add link_layer to keep side ports from jobs");
	if (is_side_port(line, set))
		draft_key(draft, "slower than the others, so it must work, but jobs don't get it", "use: health");
	else
		write_use(set, draft);
	draft_key(draft, NULL, "count: 1");
	if (line->rate_mbps != NOT_KNOWN)
		draft_key(draft, "Gb/s, at least; NHC wanted exactly this", "rate: %g", line->rate_mbps / 1000.0);
	if (needs_mtu && !is_side_port(line, set))
		draft_key(draft, MTU_IS_UNSAID, "mtu: auto");
	write_firmware(set, line->device, draft);
	line->is_carried = true;
}

static void write_group(struct nhc *nhc, struct nhc_set *set, size_t number, bool needs_mtu, struct draft *draft)
{
	char name[32] = "unchecked";
	bool takes_any_port = false;

	set->top_rate_mbps = NOT_KNOWN;
	for (size_t i = 0; i < set->count; i++)
		set->top_rate_mbps = MAX(set->top_rate_mbps, set->lines[i]->rate_mbps);
	set->rail_rate_mbps = set->top_rate_mbps;
	for (size_t i = 0; i < set->count; i++)
		if (set->lines[i]->device && set->lines[i]->rate_mbps > 0 && !is_side_port(set->lines[i], set))
			set->rail_rate_mbps = MIN(set->rail_rate_mbps, set->lines[i]->rate_mbps);
	if (set->count)
		TEXT_FORMAT(name, "nhc-%zu", number);
	draft_group(draft, name, set->is_the_rest ? NULL : names_fold(&set->nodes, &nhc->arena));
	fputs(set->count ? "    ports:\n" : "    ports: []\n", draft->out);
	/* The first rule that matches a port owns it, so the narrowest come first. */
	for (int given = 2; given >= 0; given--) {
		for (size_t i = 0; i < set->count; i++) {
			if ((set->lines[i]->device != NULL) + (set->lines[i]->port != NOT_KNOWN) != given ||
			    !needs_a_rule(set, i))
				continue;
			write_rule(set, set->lines[i], needs_mtu, draft);
			takes_any_port |= given == 0;
		}
	}
	for (size_t i = 0; i < set->count; i++)
		set->lines[i]->some_group_lacks_it |=
			set->lines[i]->firmware && set->lines[i]->last_carried_to != set;
	if (set->count && !takes_any_port)
		write_other_rails(set, needs_mtu, draft);
	if (!set->count && !set->is_the_rest)
		draft_remark(draft, INDENT_OF_GROUP_KEY, "no port is checked on %s",
			     names_fold(&set->nodes, &nhc->arena));
}

static const char *why_left(const struct nhc_line *line)
{
	if (line->why_left)
		return line->why_left;
	if (!line->has_nodes)
		return line->target.has_domain
			       ? "its target matches none of the nodes; Slurm's names may lack its domain"
			       : "its target matches none of the nodes";
	if (line->is_mount)
		return line->has_several_rules ? "keep it in NHC, and give use: both to the rule whose port it uses"
					       : "keep it in NHC, since we check ports and not mounts";
	return line->firmware ? "no check_hw_ib line names that device, or it has a version already"
			      : "another line's rule may own the same port";
}

enum { SHOWN_BYTES = 160 };

static const char *shorten(const char *line, char text[SHOWN_BYTES])
{
	text_copy(text, SHOWN_BYTES, line);
	for (char *tab; (tab = strchr(text, '\t'));)
		*tab = ' ';
	return text;
}

/* Where a rule may pass a node that NHC fails, or fail one that it passes. */
static void report_differences(const struct nhc *nhc, struct draft *draft)
{
	const struct nhc_line *with_domain = NULL, *with_interface = NULL;
	bool has_rate = false;

	for (const struct nhc_line *line = nhc->lines; line < nhc->lines + nhc->count; line++) {
		if (!line->is_carried)
			continue;
		has_rate |= line->rate_mbps != NOT_KNOWN;
		if (!with_domain && line->target.has_domain)
			with_domain = line;
		if (!with_interface && line->device && glob_matches("ib[0-9]*", line->device))
			with_interface = line;
	}
	if (with_domain)
		draft_remark(draft, 0,
			     "line %zu has a domain in its target, and the policy goes by Slurm's node names: "
			     "check each group's nodes",
			     with_domain->number);
	if (with_interface)
		draft_remark(draft, 0,
			     "line %zu names %s, which looks like an interface; a rule needs the name in "
			     "/sys/class/infiniband",
			     with_interface->number, with_interface->device);
	if (has_rate)
		draft_remark(draft, 0, "a port that is faster than its line says passes here, and fails in NHC");
}

static void report_left(const struct nhc *nhc, struct draft *draft)
{
	char text[SHOWN_BYTES];

	fputc('\n', draft->out);
	report_differences(nhc, draft);
	for (const struct nhc_line *line = nhc->lines; line < nhc->lines + nhc->count; line++) {
		if (line->is_carried && !line->some_group_lacks_it)
			continue;
		draft_remark(draft, 0, "left line %zu (%s)%s: %s", line->number, shorten(line->text, text),
			     line->is_carried ? " for some groups" : "", why_left(line));
	}
	if (nhc->other_lines)
		draft_remark(draft, 0, "left %zu other line%s, not about the fabric, to NHC or to site_checks:",
			     nhc->other_lines, plural(nhc->other_lines));
	for (size_t i = 0; i < nhc->other_lines; i++)
		draft_remark(draft, 0, "  line %zu (%s)", nhc->others[i].number,
			     shorten(nhc->others[i].text, text));
}

bool nhc_write_policy(struct nhc *nhc, const char *path)
{
	struct nhc_sets sets;
	size_t with_links = 0, written = 0;
	struct draft draft;
	struct error error;

	if (!nhc_sets_find(nhc, &sets, &error)) {
		complain("nhc.conf: %s", error.text);
		nhc_sets_free(&sets);
		return false;
	}
	for (size_t i = 0; i < sets.count; i++)
		with_links += sets.items[i].count > 0;
	draft_open(&draft, "an nhc.conf");
	for (int is_the_rest = 0; is_the_rest <= 1; is_the_rest++) {
		for (struct nhc_set *set = sets.items; set < sets.items + sets.count; set++)
			if (set->is_the_rest == is_the_rest)
				write_group(nhc, set, written += set->count > 0, with_links > 1, &draft);
	}
	report_left(nhc, &draft);
	nhc_sets_free(&sets);
	if (!with_links)
		complain("no check_hw_ib line could be carried over, so there is no policy to write");

	bool is_written = with_links && draft_write(&draft, path);

	draft_free(&draft);
	return is_written;
}
