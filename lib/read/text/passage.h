/*
 * A passage is a stretch of text that holds one profile: what the user calls a table. A text format
 * says where one starts, and reads it with the help of what is here.
 */
#pragma once

#include "base/error.h"
#include "read/read.h"
#include "read/text/lines.h"
#include "read/text/words.h"

enum { MOST_COLUMNS = 4096 };

typedef struct Preamble Preamble;

/* How sure a format is that one of its passages starts at a line. */
typedef enum {
    START_NONE,
    START_PERHAPS, /* prose can look the same */
    START_ROW,
    START_HEADING,
} Start;

typedef struct {
    TimeSpan window; /* of the samples that are wanted */
    uint64_t start;  /* these two are as in Origin */
    uint32_t interval;
} Timing;

typedef struct {
    Lines *lines;
    Preamble *preamble;                            /* what oprofile said before the passage */
    Start (*start_at)(Lines *lines, size_t ahead); /* of a passage in any format */
    Timing timing;

    Profile *profile;
    const char *kind; /* "opreport -l" */
    uint64_t line;
    uint64_t next_table; /* a line that the reader knows to start another passage, or zero */
    uint64_t end;        /* the number of the line after it */
    unsigned quotes;
    bool is_doubtful; /* it may be prose */
    uint64_t rows;
    GPtrArray *row_keys; /* the letters and digits of the first rows, to recognise a copy by */
    uint64_t unreadable;
    uint64_t run_together; /* the first unreadable line that holds several rows, or zero */
    Amount sum;
    bool has_times;
    TimeSpan span; /* of all samples */
    GError *error; /* why it cannot be used */

    GString *scratch;
    GHashTable *modules; /* by the StringId of the name as written */
} Passage;

typedef struct {
    const char *name;
    Start (*start_at)(Lines *lines, size_t ahead);
    /* Reads from the current line to the end of the passage. One without rows is discarded. */
    void (*read)(Passage *passage);
} TextFormat;

extern const TextFormat opreport_xml_format, opannotate_format, opreport_format,
    perf_annotate_format, perf_report_format, perf_top_format, perf_script_format, folded_format;

/* Starts a passage at the current line, with the first four fields of `context`. */
Passage *passage_new(const Passage *context, const char *name, Keep keep);
void passage_free(Passage *passage);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Passage, passage_free)

/* Finding the rows. */

typedef bool RowTest(void *reader, size_t ahead);

/*
 * Moves on to the next line that passes `is_row`, over blank lines, comments by the poster and
 * unreadable rows, which it reports. Returns false at the end of the passage.
 */
bool passage_resume(Passage *passage, RowTest *is_row, void *reader);

void passage_count_row(Passage *passage, const char *text);
void passage_unreadable(Passage *passage, uint64_t line, const char *text);
void passage_diagnose(Passage *passage, Severity severity, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
void passage_fail(Passage *passage, uint64_t line, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Reports the unreadable rows that were too many to list, or refuses rows that ran together. */
void passage_finish(Passage *passage);

/* Filling in the profile. Names may hold the newlines that wrap_join() leaves. */

StringId passage_string(Passage *passage, Word text);
const char *passage_text(Passage *passage, Word text);

/* From an image's name or path as the text has it, which may be empty. */
ModuleId passage_module(Passage *passage, Word image);

/* By perf's name for it, which may be empty. */
EventId passage_event(Passage *passage, Word name, bool shares_only);

/* One of the events of "group { a, b }", or the only one. */
EventId passage_group_event(Passage *passage, const char *group, size_t index, bool shares_only);

/* How many frames of a stack are worth reading, the sampled one among them. */
size_t passage_wanted_frames(const Passage *passage);

/* Sets the file and line from "FILE:LINE", or returns false. */
bool passage_source_line(Passage *passage, Word text, Location *location);

/* A key with no thread, CPU or stack. */
SampleKey passage_key(Passage *passage, EventId event, const Location *location);
void passage_add(Passage *passage, SampleKey key, Amount amount);
void passage_elide(Passage *passage, EventId event, Amount amount);

/* An amount of `samples`, each of which stands for `interval` events. */
Amount passage_amount(Passage *passage, uint64_t samples, uint64_t interval);
