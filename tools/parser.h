/* Splitting a command line into flags and arguments, as perf does: flags may come anywhere. */
#pragma once

#include "cli.h"

/* Takes each flag of `words`, which end with NULL, and adds the others to the Cli's arguments. */
bool parse_command_line(Cli *cli, char **words, GError **error);
