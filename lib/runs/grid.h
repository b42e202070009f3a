/* Rows of cells in pasted text: tab-, comma- or semicolon-separated, markdown, or aligned. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* In aligned text, cells with several words are set apart by two blanks or more. */
enum { WIDE_GAP = '_' };

/* The separators to try, likeliest first. A space stands for any run of blanks. */
#define GRID_SEPARATORS "\t|;,_ "

/*
 * The cells of a line, unquoted and trimmed, without empty ones at the end. A line that only rules
 * off a table has none.
 */
char **grid_cells(const char *line, char separator);
