/* Turning perf report's -g, -G, --children and --no-children into a view of hotlock-report. */
#pragma once

#include "cli.h"

/* For Flag.take. They only take note, since each flag changes what the others mean. */
bool call_graph_take_mode(Cli *cli, FlagUse use, GError **error);
bool call_graph_take_inverted(Cli *cli, FlagUse use, GError **error);
bool call_graph_take_children(Cli *cli, FlagUse use, GError **error);

/* Once all flags are in, sets the view, and the keys that were remembered as "keys". */
bool call_graph_choose_view(Cli *cli, GError **error);
