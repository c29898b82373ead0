#include "probe/logs/prefix.h"

#include <string.h>
#include <time.h>

#include "probe/logs/shape.h"
#include "util/array.h"
#include "util/text.h"

static const char *skip_digits(const char *text)
{
	while (is_digit(*text))
		text++;
	return text;
}

static bool is_source_file(const char *name, size_t length)
{
	static const char *const endings[] = {"c", "cc", "cpp", "cu", "h", "hpp", "py"};
	const char *dot = memrchr(name, '.', length);

	for (size_t i = 0; dot && i < COUNT_OF(endings); i++)
		if (dot + 1 + strlen(endings[i]) == name + length && text_starts(dot + 1, endings[i]))
			return true;
	return false;
}

/* Not a number, and not the start of "2026-03-03T10:26". A container's id can start with a digit. */
static bool may_be_host(const char *name, size_t length)
{
	if (!length || !(is_letter(*name) || (is_digit(*name) && is_letter(*skip_digits(name)))))
		return false;
	return !is_source_file(name, length);
}

static bool is_dapl_provider(const char *text)
{
	return text_starts(text, "UCM:") || text_starts(text, "SCM:") || text_starts(text, "CMA:");
}

/* Whether this is what follows a host's colon in some library's prefix. */
static bool follows_host(const char *text, bool is_in_brackets)
{
	const char *next = skip_digits(text);

	if (is_in_brackets && next > text) /* UCX and Open MPI */
		return *next == ']' || *next == ':' || *next == ' ';
	if (next > text && *next == ':' && is_digit(next[1])) { /* NCCL */
		next = skip_digits(next + 1);
		return next[0] == ' ' && next[1] == '[';
	}
	if (*text == 'm')
		return text_starts(text, "mpi_rank_"); /* MVAPICH */
	if (*text == 'r' || *text == 'p')	       /* PSM */
		return (text_starts(text, "rank") && is_digit(text[4])) ||
		       (text_starts(text, "pid") && is_digit(text[3]));
	if (*text == 'U' || *text == 'S' || *text == 'C') /* DAPL */
		return is_dapl_provider(text);
	while (is_digit(*next) || (*next >= 'a' && *next <= 'f')) /* older DAPL, with its pid in hexadecimal */
		next++;
	return next > text && next[0] == ':' && next[1] == ' ';
}

const char *prefix_find_host(const char *lead, size_t *length)
{
	for (const char *colon = lead + strlen(lead); (colon = memrchr(lead, ':', (size_t)(colon - lead)));) {
		const char *name = colon;

		if (colon[1] == ' ')
			continue;
		while (name > lead && is_name_character(name[-1]))
			name--;
		*length = (size_t)(colon - name);
		if (follows_host(colon + 1, name > lead && name[-1] == '[') && may_be_host(name, *length) &&
		    !(name - lead >= 4 && is_dapl_provider(name - 4)))
			return name;
	}
	*length = 0;
	return lead;
}

bool prefix_is_for_debugging(const char *lead)
{
	return shape_find("UCX DEBUG", lead, NULL) || shape_find("UCX TRACE", lead, NULL);
}

void prefix_read_reporter(const char *lead, struct log_evidence *evidence)
{
	/* A later one overrules an earlier. */
	static const char *const shapes[] = {
		"^%t: ",	    /* srun --label */
		"^ %t: ",	    /* which pads */
		"^[%r] ",	    /* Intel MPI */
		"[Rank %r]",	    /* PyTorch, within a process group */
		"Rank %r] ",	    /* the same after the group's name */
		",%r]<std",	    /* mpirun --tag-output */
		"[rank%r]",	    /* PyTorch */
		"[[%n,%n],%r]",	    /* Open MPI */
		"[%h][[",	    /* the same */
		":mpi_rank_%r]",    /* MVAPICH */
		":rank%r",	    /* PSM */
		"(rank %r in comm", /* MPICH, whose "on node" is the rank too */
		", ip=%h)",	    /* Ray */
	};
	size_t length;
	const char *host = prefix_find_host(lead, &length);

	for (size_t i = 0; i < COUNT_OF(shapes); i++)
		shape_find(shapes[i], lead, evidence);
	if (shape_find("^%n.%n.%n.%n: ", lead, NULL)) /* pdsh */
		shape_find("^%h", lead, evidence);
	if (!length)
		return;
	TEXT_FORMAT(evidence->reporter.host, "%.*s", (int)length, host);
	if (!shape_find("^:%x: ", host + length, NULL))
		shape_find("^:%i", host + length, evidence);
}

static bool read_date(const char *text, int64_t *seconds)
{
	struct tm date = {.tm_isdst = -1};
	const char *rest = NULL;

	if (is_digit(*text) && (rest = strptime(text, "%Y-%m-%d", &date)))
		rest = *rest == 'T' || *rest == ' ' ? strptime(rest + 1, "%H:%M:%S", &date) : NULL;
	else if (is_letter(*text))
		rest = strptime(text, "%a %b %d %H:%M:%S %Y", &date);
	if (!rest)
		return false;
	if (*rest == '.' || *rest == ',')
		rest = skip_digits(rest + 1);

	struct tm zone = {0};

	*seconds = *rest != ' ' && strptime(rest, "%z", &zone) ? timegm(&date) - zone.tm_gmtoff : mktime(&date);
	return *seconds > 0;
}

void prefix_read_time(const char *lead, struct log_evidence *evidence)
{
	enum { DATE_TO_COLON = sizeof("2026-03-03T10") - 1 }; /* "Tue Mar  3 10" is as long */
	int64_t seconds;

	for (const char *colon = lead; (colon = strchr(colon, ':')); colon++)
		if (colon - lead >= DATE_TO_COLON && is_digit(colon[1]) && is_digit(colon[2]) && colon[3] == ':' &&
		    read_date(colon - DATE_TO_COLON, &seconds)) {
			evidence->time = seconds;
			break;
		}
	/* UCX and libfabric need no zone. */
	shape_find("[%e.%n]", lead, evidence);
	shape_find("libfabric:%i:%e:", lead, evidence);
}
