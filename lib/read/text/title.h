/* The short line that a poster puts above a table, such as "Before:" or "=== patched ===". */
#pragma once

#include "read/text/lines.h"

/*
 * Takes the lines before line `table`, and returns the title that they end in, or "". The table
 * before this one reaches up to line `previous_end`.
 */
char *title_take(Lines *lines, uint64_t previous_end, uint64_t table);
