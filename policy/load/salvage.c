#include "policy/load/salvage.h"

#include <regex.h>

#include "util/text.h"

bool policy_salvage_copy_to(const char *text, char folder[PATH_MAX])
{
	static const char pattern[] = "^([^#]*[{, \t])?copy_to[\"']?[ \t]*:[ \t]*"
				      "(\"/[^\"]*\"|'/[^']*'|/[^,} \t\r]*)";
	regmatch_t parts[3];
	regex_t expression;
	bool is_found = false;

	if (regcomp(&expression, pattern, REG_EXTENDED | REG_ICASE | REG_NEWLINE) != 0)
		return false;
	if (regexec(&expression, text, 3, parts, 0) == 0) {
		const char *value = text + parts[2].rm_so;
		int quotes = *value != '/';

		is_found = text_format(folder, PATH_MAX, "%.*s", parts[2].rm_eo - parts[2].rm_so - 2 * quotes,
				       value + quotes);
	}
	regfree(&expression);
	return is_found;
}
