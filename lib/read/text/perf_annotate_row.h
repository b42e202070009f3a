/* The lines of perf annotate in its three layouts, and taking one apart. */
#pragma once

#include "read/text/lines.h"
#include "read/text/words.h"

enum { MOST_GROUPED = 64 };

typedef enum {
    LAYOUT_STDIO,   /* "  1.50 :   401010:   jne  401000 <f>" */
    LAYOUT_BROWSER, /* "  1.50 │10: ↑ jne  0" */
    LAYOUT_STDIO2,  /* the browser's, without its bar */
    LAYOUT_COUNT,
} AnnotateLayout;

typedef struct {
    Word unit; /* "Percent", "Samples" or "Period" in place of the figures; or empty */
    Decimal figures[MOST_GROUPED];
    size_t count;
    const char *text; /* what follows the figures */
    const char *code; /* the instruction in it, from its mnemonic on; NULL if there is none */
    bool is_sure;     /* nothing but an instruction looks like that */
    bool has_address;
    uint64_t address;
    uint64_t back_target; /* of a jump that the browser marks as going up, or zero */
} AnnotateRow;

/* Returns false if the line is not one of a listing. */
bool annotate_row_split(const char *line, AnnotateLayout layout, AnnotateRow *row);

/* Whether the line is "00401000 <name>:" in a listing. */
bool annotate_row_names(const AnnotateRow *row, uint64_t *address, Word *name);

/* Whether a line names the function below it: "take_lock:", or "take_lock  /usr/bin/server". */
bool annotate_title_split(const char *line, Word *name, Word *image);

/* A text without the line number that perf may put before it. */
const char *after_line_number(const char *text);
