/* Guessing from a text's other lines why it holds no profile, so that the error can say so. */
#pragma once

#include "read/text/lines.h"

typedef struct {
    const char *cause; /* the likeliest so far, or NULL */
    size_t rank;
    uint64_t line;
} Clue;

/* Keeps the line's clue, if it has a better one. */
void clue_observe(Clue *clue, const Line *line);

/* Whether a line is of a mail's header, given whether the one before it was. */
bool line_is_mail_header(const Line *line, bool after_header);

/* Whether a line holds parts of several rows, as when a paragraph is refilled. */
bool holds_several_rows(const char *text);

#define ROWS_RUN_TOGETHER                                                                          \
    "several rows are on one line: the table has lost its line breaks, or stands beside another; " \
    "paste it as the profiler printed it"
