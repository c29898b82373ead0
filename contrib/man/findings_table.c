/* Prints the rows of the table in docs/reference/findings.md. */
#include <stdio.h>

#include "policy/finding.h"

int main(void)
{
	for (const struct code_info *info = code_table; info < code_table + CODE_COUNT; info++)
		printf("| `%s` | %s |%s%s | %s |\n", info->name, severity_name(info->severity),
		       info->traits & CODE_NORMAL_AT_BOOT ? " boot" : "",
		       info->traits & CODE_NEVER_DRAINS ? " never" : "", info->meaning);
	return fflush(stdout) != 0;
}
