/* Aligned text, for terminals and mail. */
#pragma once

#include "write/write.h"

typedef struct {
    char *text;         /* printable, in the style's character set */
    const Table *table; /* NULL in the summary */
    Tone tone;
    const Topic *topic; /* of the row or note that starts here, or NULL */
} TextLine;

/* These are arrays of TextLine, which last no longer than their tables. */
GArray *text_lines_new(void);
GArray *text_of_result(const Result *result, const Style *style);

/* A table's heading and rows, without its title and notes. */
void text_add_rows(GArray *lines, const Table *table, const Style *style);

/* As many lines as the text takes, each like `like`. */
void text_add_paragraph(GArray *lines, const char *text, TextLine like, const Style *style);

/* The rest work on printable UTF-8, and count in the columns of a terminal. */

size_t text_width(const char *text);

/* Takes a text, and gives it back in the style's character set. */
char *text_adapt(const Style *style, char *text);

/*
 * A copy of at most `width` columns. A name loses its template arguments first, and keeps its end,
 * which often tells it from the next.
 */
char *text_shorten(const char *given, size_t width, bool is_name);

/* The lines of a text broken at spaces. Those after the first are indented. */
GPtrArray *text_wrap(const char *text, size_t width);
