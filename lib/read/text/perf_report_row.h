/* The columns of a perf report table, and taking one row apart. */
#pragma once

#include "read/text/passage.h"

enum { MOST_FIELDS = 32, MOST_GROUP_EVENTS = 32 };

typedef enum {
    /* Figures, with one for each event of a group. */
    FIELD_OVERHEAD,
    FIELD_CHILDREN,
    FIELD_OTHER_PERCENT,
    FIELD_SAMPLES,
    FIELD_PERIOD,
    /* Names. */
    FIELD_COMMAND,
    FIELD_THREAD,
    FIELD_CPU,
    FIELD_IMAGE,
    FIELD_SYMBOL,
    FIELD_SOURCE_LINE,
    FIELD_OTHER,
    FIELD_KINDS,
} Field;

typedef struct {
    Field fields[MOST_FIELDS];
    size_t count;
    size_t events;  /* how many each figure is given for; zero until a row has shown it */
    char separator; /* from -t, or zero */
} ReportLayout;

typedef struct {
    char sign;     /* perf's browser marks a folded tree with + and an open one with -; or zero */
    Decimal first; /* the percentage that the table is sorted by */
    Decimal percents[MOST_GROUP_EVENTS];
    uint64_t samples[MOST_GROUP_EVENTS];
    uint64_t periods[MOST_GROUP_EVENTS];
    size_t events;
    Word names[FIELD_KINDS];
} ReportRow;

/* Whether a line names the columns, as "# Overhead  Command  ..." does. */
bool report_is_heading(const char *text);
void report_layout_from_heading(const char *text, ReportLayout *layout);

/* For a table without a heading, whose rows must then have symbols. */
bool report_layout_from_row(const char *text, ReportLayout *layout);

bool report_layout_has(const ReportLayout *layout, Field field);

Field report_layout_first_name(const ReportLayout *layout);

/* Whether a line starts as a row does. */
bool report_row_starts(const char *text, char separator);

/* Whether a row has a difference or a ratio, as those of perf diff do. */
bool report_row_compares(const char *text);

/* Separators must have been replaced by tabs. */
bool report_row_split(const char *text, const ReportLayout *layout, ReportRow *row);
