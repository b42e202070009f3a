/* A comparison on its way from runs to tables. The steps are declared in the order they run. */
#pragma once

#include "compare/diff.h"
#include "compare/digest.h"
#include "compare/names.h"
#include "compare/statistics.h"

typedef enum {
    ROW_COST,       /* of a profile, or a counter: less is better */
    ROW_THROUGHPUT, /* more is better */
    ROW_LEVEL,      /* neither, such as idle time */
} RowKind;

typedef struct {
    RowKind kind;
    const Point *point;
    const char *event;
    const char *unit;
    const char *values[MOST_KEYS]; /* NULL in a row for whole runs */
    const char *image;             /* where most of its cost is */
    bool spans_images;
    bool is_total;        /* the throughput, or all of an event */
    Contrast contrasts[]; /* by variant; the baseline's own is not used */
} Row;

/* The rows of one event at one point, or the rows for whole runs there. */
typedef struct {
    const Point *point;
    const char *event; /* NULL for whole runs */
    const char *unit;
    GPtrArray *rows;
    size_t shown; /* how many of them the limit lets through */
} Block;

/* What is known of the binaries that a variant ran. */
typedef struct {
    const char *program;   /* the name of its main executable, or NULL */
    const Digest *digest;  /* of its first run with a profile, or NULL */
    Analysis *analysis;    /* of that run, kept for its code */
    GHashTable *functions; /* by image, then by matched name; filled as asked for */
} Build;

typedef struct {
    const DiffOptions *options;
    Query query; /* the caller's, with the default key and its own lists of functions */
    const View *view;
    bool has_keys; /* the caller named them */
    const ReadRequest *reading;
    Result *result;
    Experiment *experiment;
    StringPool *strings;
    Naming *naming;

    int pasted_fd;       /* a copy of a mail from a pipe, for reading its tables; or -1 */
    Digest *digests;     /* by run */
    GPtrArray *profiled; /* the runs whose digest is read */
    Build *builds;       /* by variant */
    Column keys[MOST_KEYS];
    size_t key_count;

    GPtrArray *events;        /* the names that events are compared under */
    bool events_differ;       /* unlike events had to be paired */
    GHashTable *fixed_images; /* the matched names of those that are one build in all runs */
    bool builds_differ;
    GHashTable *code_changes; /* the CodeChange of each array of FunctionPart that was compared */
    Per per;

    GPtrArray *throughput; /* a Row for each point; empty if no run says its throughput */
    GPtrArray *blocks;
    GPtrArray *side_memory; /* what the Sides point to */
    GPtrArray *doubts;      /* texts: why finding no regression would not show that there is none */
} Comparison;

static inline size_t variant_count(const Comparison *comparison)
{
    return comparison->experiment->variants->len;
}

static inline const char *variant_name(const Comparison *comparison, size_t variant)
{
    return variant_at(comparison->experiment, variant)->name;
}

static inline Digest *digest_of(const Comparison *comparison, const Run *run)
{
    return &comparison->digests[run->index];
}

#define warn(comparison, ...)                                                                      \
    diagnose((comparison)->result->diagnostics, SEVERITY_WARNING, __VA_ARGS__)

/* Notes something that could hide a regression. Returns its text. */
#define doubt(comparison, ...)                                                                     \
    add_doubt(comparison, string_pool_printf((comparison)->strings, __VA_ARGS__))

/* The same for a text that lasts, or for NULL nothing. */
static inline const char *add_doubt(const Comparison *comparison, const char *text)
{
    if (text)
        g_ptr_array_add(comparison->doubts, (char *)text);
    return text;
}

/* Both: the user hears of it whether or not there is a gate. */
#define warn_and_doubt(comparison, ...) warn(comparison, "%s", doubt(comparison, __VA_ARGS__))

/* inputs.c */
bool read_runs(Comparison *comparison, const char *const *variants, size_t count, GError **error);

/* copies.c */
void leave_out_copies(Comparison *comparison);

/* digest.c */
bool digest_runs(Comparison *comparison, GError **error);

/* matching.c */
bool match_runs(Comparison *comparison, GError **error);
/* Whether a program is one that only drives a benchmark, or records it. */
bool is_load_driver(const char *name);
/* The baseline's name for an image of a variant. */
const char *matched_image(const Comparison *comparison, size_t variant, const char *name);
/* The value under which a run's tally meets those of other runs. */
const char *matched_value(const Comparison *comparison, const Run *run, const Tally *tally,
                          const char *key, const char *value);

/* rows.c */
bool choose_per(Comparison *comparison, GError **error);
/* Those in the time that its profile covers, or NaN if that is unknown. */
double run_transactions(const Comparison *comparison, const Run *run);
const char *event_unit(const Comparison *comparison, const char *event);
/* Part of a run's event, in the unit of the comparison. */
Observation observe(const Comparison *comparison, const Run *run, const EventTotal *event,
                    double samples, double period);
/* By how much, as a logarithm, a measurement of that length outlasts the run's count. */
double coverage_bias(const Run *run, double seconds);
Row *row_new(const Comparison *comparison, RowKind kind, const Point *point);
void row_set_side(const Comparison *comparison, Row *row, size_t variant, Side side);
Block *block_new(const Point *point, const char *event, const char *unit);
void block_free(Block *block);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Block, block_free)
/* Sets the runs' tallies, by the keys or by stack, side by side. The rows are yet to be judged. */
Block *block_of_tallies(const Comparison *comparison, const Point *point, const char *event,
                        bool by_stack);
/* Estimates each variant's contrasts, and adds them to those that will be decided together. */
void rows_estimate(const Comparison *comparison, const GPtrArray *rows, GPtrArray *family);
/* Verdicts first, then by the size of the change. */
void rows_rank(const Comparison *comparison, GPtrArray *rows);

/* measures.c: throughput, totals and counters at a point */
Block *block_of_measures(const Comparison *comparison, const Point *point, GPtrArray *family);

/* throughput.c */
void compare_throughput(Comparison *comparison);
void tabulate_throughput(const Comparison *comparison);
void tabulate_runs(const Comparison *comparison);
void show_throughput(const Comparison *comparison);
size_t collapsed_runs(const Comparison *comparison, const Point *point, size_t variant);
/* Where runs collapsed, the variant's worst or its median against the baseline's usual; else NaN.
 */
double ratio_in_collapse(const Comparison *comparison, const Point *point, size_t variant);
/* Adds a note for each group of runs of which some collapsed. */
void note_collapses(const Comparison *comparison, Table *table);

/* builds.c */
typedef struct {
    Image *image;
    const Symbol *symbol;
} FunctionPart;

/* The functions of a variant that go under a matched name: an array of FunctionPart, or NULL. */
const GArray *build_parts(const Comparison *comparison, size_t variant, const char *image,
                          const char *function);
/* False if only one was stripped: then its callees and its cold part cannot be told by name. */
bool are_named_alike(const GArray *base, const GArray *other);
/* An instruction's shape, with the matched name of any function that it goes to. To be freed. */
char *matched_shape(const Comparison *comparison, const FunctionPart *part,
                    const Instruction *instruction, bool with_names);

/* Whether an instruction is there only to align what follows. */
static inline bool is_padding(const Instruction *instruction)
{
    return instruction->traits & TRAIT_PADDING;
}

typedef enum { CODE_UNKNOWN, CODE_SAME, CODE_MOVED, CODE_CHANGED } CodeChange;

CodeChange row_code_change(const Comparison *comparison, const Row *row, size_t variant);

/* tabulate.c: tables for machines */
void add_point_columns(const Comparison *comparison, Table *table);
void set_point_cells(Table *table, const Point *point);
void add_contrast_columns(Table *table);
void set_contrast_cells(Table *table, const char *variant, const Contrast *contrast);
void tabulate_blocks(const Comparison *comparison);
void tabulate_stacks(const Comparison *comparison);

/* show.c: tables for people */
typedef struct {
    const char *title;
    const Column *labels; /* the columns before the figures */
    size_t label_count;
    const GPtrArray *rows;
    size_t row_count;
    /* Fills in the labels, and may add to the table after the last row. */
    void (*label)(const Comparison *comparison, Table *table, const Row *row);
    void (*finish)(const Comparison *comparison, Table *table, size_t from, size_t until);
} Sheet;

/* Returns the last of the tables that it took to fit the variants. */
Table *show_sheet(const Comparison *comparison, const Sheet *sheet);
/* The name of a variant's "figure" or "change" column there. */
const char *sheet_column(const Comparison *comparison, const char *kind, size_t variant);
/* With as many digits as people care for. */
const char *figure_text(const Comparison *comparison, double figure, const char *unit);
const char *percent_change_text(const Comparison *comparison, double ratio);
const char *change_text(const Comparison *comparison, const Contrast *contrast);
Tone contrast_tone(const Contrast *contrast, RowKind kind);
const char *block_title(const Comparison *comparison, const Block *block);
void show_blocks(const Comparison *comparison);
/* Says below the last table what the marks and verdicts mean, and how to get better ones. */
void show_legend(const Comparison *comparison);

/* annotate.c */
bool annotate_variants(Comparison *comparison, GError **error);

/* soundness.c, summary.c and gate.c */
void check_soundness(const Comparison *comparison);
void summarise(const Comparison *comparison);
void apply_gate(const Comparison *comparison);
