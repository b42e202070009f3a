/* Telling the rest of a wrapped row from the prose around it, and putting the two together. */
#pragma once

#include "read/text/lines.h"
#include "read/text/words.h"

/* Appends a line to a row that was quoted `quotes` times. A newline marks the seam. */
void wrap_join(GString *row, const Line *line, unsigned quotes);

/* Whether a name has more opening brackets than closing ones. */
bool name_is_open(const char *name);

/* Whether `line` reads as the rest of the C++, Rust or Java name that ends `row`. */
bool name_continues(const char *row, const Line *line);

/* A name without the "<--- here" that a poster put after it. */
Word name_unmarked(Word name);

/* "...", "[snip]" and the like. */
bool line_is_ellipsis(const Line *line);

/* Whether a line has the figures of a row, readable or not. */
bool line_resembles_row(const Line *line);

/* As opreport prints them, and prose does not. */
bool is_precise_percent(Word word);

/* Whether a count and its percentage, as opreport prints them, stand anywhere in the text. */
bool holds_figures(const char *text);
