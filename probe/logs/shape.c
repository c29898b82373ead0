#include "probe/logs/shape.h"

#include <arpa/inet.h>
#include <infiniband/verbs.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "util/array.h"
#include "util/text.h"

enum { MOST_HOLES = 8, LONGEST_NUMBER = 18, LAST_UNICAST_LID = 0xbfff };

struct hole {
	char kind;
	const char *text;
	size_t length;
};

struct match {
	struct hole holes[MOST_HOLES];
	size_t count;
};

static bool is_hex(char c)
{
	return is_digit(c) || ((c | ' ') >= 'a' && (c | ' ') <= 'f');
}

static size_t span(const char *text, bool (*belongs)(char))
{
	size_t length = 0;

	while (belongs(text[length]))
		length++;
	return length;
}

static bool is_address_character(char c)
{
	return is_hex(c) || c == ':' || c == '.';
}

static bool is_address(const char *text, size_t length)
{
	char copy[INET6_ADDRSTRLEN];
	struct in6_addr address;

	if (length >= sizeof(copy))
		return false;
	*(char *)mempcpy(copy, text, length) = '\0';
	return inet_pton(memchr(text, ':', length) ? AF_INET6 : AF_INET, copy, &address) == 1;
}

/* An IPv6 address, or else a name or an IPv4 address. */
static size_t measure_host(const char *text)
{
	size_t name = span(text, is_name_character);
	size_t address = text[name] == ':' ? span(text, is_address_character) : 0;

	return address > name && is_address(text, address) ? address : name;
}

/* What the hole takes here, or 0. */
static size_t measure(char kind, const char *text)
{
	size_t length;

	switch (kind | ' ') {
	case 'h':
		return measure_host(text);
	case 'g':
		return span(text, is_address_character);
	case 'd':
		return span(text, is_name_character);
	case 'x':
	case 'y':
		length = span(text, is_hex);
		break;
	default:
		length = span(text, is_digit);
	}
	return length <= LONGEST_NUMBER ? length : 0;
}

/* Matches up to the next `*` right at `text`. Returns where that ends, and moves `*shape` on; or NULL. */
static const char *match_piece(const char **shape, const char *text, struct match *match)
{
	size_t count = match->count;
	const char *next = *shape;

	for (; *next && *next != '*'; next++) {
		if (*next == '%') {
			size_t length = *++next == 'b' ? 0 : measure(*next, text);

			if (!length && *next != 'b')
				return NULL;
			if (count < MOST_HOLES)
				match->holes[count++] = (struct hole){*next, text, length};
			text += length;
		} else if (*next == '$') {
			while (*text == ' ')
				text++;
			if (*text)
				return NULL;
		} else if (*text++ != *next) {
			return NULL;
		} else if (*next == ' ') {
			while (*text == ' ')
				text++;
		}
	}
	match->count = count;
	*shape = next;
	return text;
}

static const char *find_piece(const char **shape, const char *text, struct match *match)
{
	char first = **shape;
	const char *end = NULL;

	if (first == '%') {
		/* Only where a word starts, or a long word would be measured from each of its letters. */
		for (const char *at = text; *at && !end; at++)
			if (at == text || !is_name_character(at[-1]))
				end = match_piece(shape, at, match);
		return end;
	}
	for (const char *at = text; !end && (at = strchr(at, first)); at++)
		if (first != ' ' || at == text || at[-1] != ' ')
			end = match_piece(shape, at, match);
	return end;
}

static bool find(const char *shape, const char *text, struct match *match)
{
	match->count = 0;
	if (*shape == '^') {
		shape++;
		text = match_piece(&shape, text, match);
	}
	while (text && *shape) {
		shape += *shape == '*';
		if (*shape)
			text = find_piece(&shape, text, match);
	}
	return text;
}

static int64_t value_of(const struct hole *hole)
{
	int64_t value = 0;

	for (size_t i = 0; i < hole->length; i++)
		value = 10 * value + (hole->text[i] - '0');
	return value;
}

static int number_of(const struct hole *hole, int least, int most)
{
	int64_t value = value_of(hole);

	return value >= least && value <= most ? (int)value : NOT_KNOWN;
}

/* Vendor codes are never used: some libraries print them in decimal and some in hexadecimal. */
static const struct {
	enum ibv_wc_status status;
	char syndrome[3];
	enum log_meaning meaning;
} completions[] = {
	{IBV_WC_RETRY_EXC_ERR, "15", MEANS_RETRY_EXCEEDED},
	{IBV_WC_WR_FLUSH_ERR, "05", MEANS_FLUSHED},
	{IBV_WC_LOC_PROT_ERR, "04", MEANS_LOCAL_PROTECTION},
	{IBV_WC_REM_INV_REQ_ERR, "12", MEANS_INVALID_REQUEST},
	{IBV_WC_REM_ACCESS_ERR, "13", MEANS_REMOTE_ACCESS},
	{IBV_WC_REM_OP_ERR, "14", MEANS_REMOTE_ACCESS},
	{IBV_WC_RNR_RETRY_EXC_ERR, "16", MEANS_RECEIVER_NOT_READY},
};

static enum log_meaning completion_meaning(const struct hole *hole)
{
	int64_t status = hole->kind == 's' ? value_of(hole) : NOT_KNOWN;

	for (size_t i = 0; i < COUNT_OF(completions); i++)
		if (status == completions[i].status ||
		    (hole->kind == 'y' && hole->length == 8 && !memcmp(hole->text + 6, completions[i].syndrome, 2)))
			return completions[i].meaning;
	return status == IBV_WC_SUCCESS ? MEANS_NOTHING : MEANS_FAILED_TRANSFER;
}

/* The numbers are Linux's, whichever machine reads the log. A shell adds 128. */
static enum log_meaning signal_meaning(int64_t number)
{
	enum { ILLEGAL = 4, ABORT = 6, BUS = 7, ARITHMETIC = 8, KILL = 9, SEGMENTATION = 11, SHELL = 128 };

	switch (number % SHELL) {
	case ILLEGAL:
	case BUS:
	case ARITHMETIC:
	case SEGMENTATION:
		return MEANS_CRASH;
	case ABORT:
		return MEANS_ABORTED;
	case KILL:
		return MEANS_KILLED;
	default:
		return MEANS_NOTHING;
	}
}

static void fill_meaning(const struct match *match, enum log_meaning *meaning)
{
	for (const struct hole *hole = match->holes; hole < match->holes + match->count; hole++)
		if (hole->kind == 's' || hole->kind == 'y')
			*meaning = completion_meaning(hole);
		else if (hole->kind == 'k')
			*meaning = signal_meaning(value_of(hole));
}

#define FILL_TEXT(array, hole, length) TEXT_FORMAT(array, "%.*s", (int)(length), (hole)->text)

static bool reads(const struct hole *hole, const char *word)
{
	return strlen(word) == hole->length && !memcmp(word, hole->text, hole->length);
}

static bool names_nobody(const struct hole *hole)
{
	return reads(hole, "0.0.0.0") || reads(hole, "::") || reads(hole, "unknown") || reads(hole, "localhost");
}

static void fill_host(const struct hole *hole, struct log_end *end)
{
	size_t length = hole->length, stem = length;

	if (names_nobody(hole))
		return;
	if (is_address(hole->text, length)) {
		FILL_TEXT(end->address, hole, length);
		return;
	}
	/* Neither a full stop nor PSM's ".PID" is part of a name. */
	while (stem && is_digit(hole->text[stem - 1]))
		stem--;
	if (stem && hole->text[stem - 1] == '.')
		length = stem - 1;
	if (hole->text[0] != '-' && hole->text[0] != '.')
		FILL_TEXT(end->host, hole, length);
}

static void fill(const struct hole *hole, struct log_evidence *evidence)
{
	struct log_end *end = hole->kind & ' ' ? &evidence->reporter : &evidence->peer;

	switch (hole->kind | ' ') {
	case 'h':
		fill_host(hole, end);
		break;
	case 'g':
		if (is_address(hole->text, hole->length) && !names_nobody(hole))
			FILL_TEXT(end->gid, hole, hole->length);
		break;
	case 'd':
		FILL_TEXT(end->device, hole, hole->length);
		break;
	case 'p':
		end->port = number_of(hole, 1, UINT8_MAX);
		break;
	case 'l': /* On RoCE, UCX prints 0 or a UDP port from 0xc000 on in its place. */
		end->lid = number_of(hole, 1, LAST_UNICAST_LID);
		break;
	case 'r':
		end->rank = number_of(hole, 0, INT_MAX);
		break;
	case 't':
		end->task = number_of(hole, 0, INT_MAX);
		break;
	case 'i':
		end->pid = number_of(hole, 0, INT_MAX);
		break;
	case 'e':
		evidence->time = hole->length == 10 ? value_of(hole) : evidence->time;
		break;
	case 'b':
		evidence->is_at_start = true;
		break;
	default:
		break;
	}
}

bool shape_find(const char *shape, const char *text, struct log_evidence *evidence)
{
	struct match match;

	if (!find(shape, text, &match))
		return false;
	for (size_t i = 0; evidence && i < match.count; i++)
		fill(&match.holes[i], evidence);
	if (evidence)
		fill_meaning(&match, &evidence->meaning);
	return true;
}

bool shape_find_meaning(const char *shape, const char *text, enum log_meaning *meaning)
{
	struct match match;

	if (!find(shape, text, &match))
		return false;
	fill_meaning(&match, meaning);
	return true;
}
