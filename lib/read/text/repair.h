/* The repairs that lines.c makes to each line. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Judged from the content, since a paste seldom brings its mail headers along. */
bool is_quoted_printable(const char *text, size_t size);

/* Whether the text was encoded first and quoted later, which quotes the rest of each line too. */
bool is_quoted_after_encoding(const char *text, size_t size);

/* Whether a blank line follows every line, as some web mail has it. */
bool is_double_spaced(const char *text, size_t size);

/* Decodes the text from `start` on, in place. Returns whether it ended in a soft line break. */
bool decode_quoted_printable(GString *text, size_t start);

/* Whether a line has only the scroll bar of perf's browser, wrapped off the line before. */
bool is_wrapped_scroll_bar(const char *text);

/* Makes every space a plain one, and drops colours, invisible marks and white space at the end. */
void repair_characters(GString *text);

/* The length of the "> > " before a line. */
size_t quoting_length(const char *text, unsigned *quotes);
