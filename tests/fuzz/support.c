#include "tests/fuzz/support.h"

#include <sanitizer/common_interface_defs.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	char *input = memcpy(memory_new(size + 1, 1), bytes, size);

	fuzz(input, size);
	free(input);
	return 0;
}

void fuzz_fail(const char *file, int line, const char *condition)
{
	char text[512];

	TEXT_FORMAT(text, "%s:%d: broken: %s", file, line, condition);
	/* Standard error is closed to the target, but not to the sanitizers. */
	__sanitizer_report_error_summary(text);
	abort();
}

/* The fuzzer need not learn its way through the checks. */
__attribute__((no_sanitize("coverage"))) static bool is_printable(const char *text, char also)
{
	for (; *text; text++)
		if ((*text < ' ' || *text > '~') && *text != also)
			return false;
	return true;
}

bool is_one_line(const char *text)
{
	return is_printable(text, ' ');
}

bool is_lines(const char *text)
{
	return is_printable(text, '\n');
}

char *take_line(char **rest)
{
	char *line = *rest, *end = strchrnul(line, '\n');

	*rest = end + (*end != '\0');
	*end = '\0';
	return line;
}

unsigned choose(struct choices *choices, unsigned count)
{
	unsigned number = 0;

	for (unsigned span = 1; span < count && choices->left; span <<= 8, choices->left--)
		number += span * (unsigned char)*choices->next++;
	return number % count;
}

/* Most of a message is the room of its texts, so half of the time it is a word that is in use. */
static char *choose_word(struct choices *choices, char *message, size_t word_count)
{
	size_t index = choose(choices, (unsigned)word_count);
	bool wants_used = choose(choices, 2);

	while (wants_used && index > 0 &&
	       !memcmp(message + index * sizeof(int32_t), &(int32_t){0}, sizeof(int32_t)))
		index--;
	return message + index * sizeof(int32_t);
}

void damage(struct choices *choices, void *message, size_t size)
{
	static const int32_t edges[] = {0, 1, -1, 2, 16, 17, 256, 4096, INT32_MAX, INT32_MIN};

	for (unsigned count = 1 + choose(choices, 4); count > 0 && size >= sizeof(int32_t); count--) {
		char *word = choose_word(choices, message, size / sizeof(int32_t));
		unsigned edge = choose(choices, COUNT_OF(edges) + 4);

		if (edge < COUNT_OF(edges))
			memcpy(word, &edges[edge], sizeof(int32_t));
		else
			word[edge - COUNT_OF(edges)] = (char)choose(choices, 256);
	}
}

const char *file_with(const void *bytes, size_t size)
{
	static char path[32];
	static int fd;

	if (!path[0])
		TEXT_FORMAT(path, "/proc/self/fd/%d", fd = memfd_create("input", 0));
	REQUIRE(ftruncate(fd, (off_t)size) == 0 && pwrite(fd, bytes, size, 0) == (ssize_t)size);
	return path;
}

static FILE *real_output;
static char *diverted;
static size_t diverted_size;

void output_divert(void)
{
	real_output = stdout;
	stdout = memory_check(open_memstream(&diverted, &diverted_size));
}

char *output_take(void)
{
	fclose(stdout);
	stdout = real_output;
	return diverted;
}
