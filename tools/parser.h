/* Splitting a command line into flags and arguments, as perf does: flags may come anywhere. */
#pragma once

#include "cli.h"

/* Takes each flag, and adds the other words to the Cli's arguments. */
bool parse_command_line(Cli *cli, int argc, char **argv, GError **error);
