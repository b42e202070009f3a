/* The output of vmstat, averaged over its rows. */
#include "runs/counters.h"

#include "runs/numbers.h"

#include <string.h>

enum { MOST_WORDS = 32 };

typedef struct {
    char *copy;
    const char *at[MOST_WORDS + 1]; /* empty strings after the last */
    size_t count;
} Words;

static void words_clear(Words *words)
{
    g_free(words->copy);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Words, words_clear)

static Words words_of(const char *line)
{
    Words words = {.copy = g_strdup(line)};
    char *rest, *word = strtok_r(words.copy, " \t", &rest);
    for (; word && words.count < MOST_WORDS; word = strtok_r(NULL, " \t", &rest))
        words.at[words.count++] = word;
    for (size_t i = words.count; i <= MOST_WORDS; i++)
        words.at[i] = "";
    return words;
}

typedef struct {
    const char *heading;
    const char *name; /* NULL if it gets no row */
    const char *unit;
    bool is_rate;
} VmstatColumn;

static const VmstatColumn vmstat_columns[] = {
    {"r", "vmstat runnable", "tasks"},
    {"in", "vmstat interrupts", "events", true},
    {"cs", "vmstat context switches", "events", true},
    {"us", "vmstat user", "%"},
    {"sy", "vmstat system", "%"},
    {"id", "vmstat idle", "%"},
    {"wa", "vmstat waiting for I/O", "%"},
    {"b"},
    {"swpd"},
    {"free"},
    {"buff"},
    {"cache"},
    {"inact"},
    {"active"},
    {"si"},
    {"so"},
    {"bi"},
    {"bo"},
    {"st"},
    {"gu"},
};

/* Mail wraps vmstat's long lines, so headings and rows are gathered word by word. */
typedef struct {
    const VmstatColumn *columns[MOST_WORDS];
    size_t column_count;
    bool in_header;
    double row[MOST_WORDS];
    size_t filled;
    double sums[G_N_ELEMENTS(vmstat_columns)];
    size_t rows;
} Vmstat;

static const VmstatColumn *vmstat_column(const char *heading)
{
    for (size_t i = 0; i < G_N_ELEMENTS(vmstat_columns); i++)
        if (g_str_equal(vmstat_columns[i].heading, heading))
            return &vmstat_columns[i];
    return NULL;
}

static void read_vmstat_header(Vmstat *vmstat, const Words *words)
{
    if (g_str_equal(words->at[0], "r") && g_str_equal(words->at[1], "b")) {
        vmstat->column_count = vmstat->filled = 0;
        vmstat->in_header = true;
    }
    for (const char *const *word = words->at; vmstat->in_header && vmstat_column(*word); word++)
        if (vmstat->column_count < MOST_WORDS)
            vmstat->columns[vmstat->column_count++] = vmstat_column(*word);
}

static void read_vmstat_row(Vmstat *vmstat, const Words *words)
{
    size_t count = MIN(words->count, vmstat->column_count - vmstat->filled);
    for (size_t i = 0; i < count; i++) {
        vmstat->row[vmstat->filled + i] = number_value(words->at[i], DECIMAL_POINT);
        if (!is_number(words->at[i]) || isnan(vmstat->row[vmstat->filled + i]))
            return;
    }
    vmstat->in_header = false;
    vmstat->filled += count;
    if (vmstat->filled < vmstat->column_count)
        return;
    bool is_since_boot = vmstat->rows++ == 0;
    for (size_t i = 0; i < vmstat->column_count && !is_since_boot; i++)
        vmstat->sums[vmstat->columns[i] - vmstat_columns] += vmstat->row[i];
    vmstat->filled = 0;
}

void counters_add_vmstat(GArray *counters, char *const *lines)
{
    Vmstat vmstat = {0};
    for (; *lines; lines++) {
        g_auto(Words) words = words_of(*lines);
        if (!g_ascii_isdigit(*words.at[0]))
            read_vmstat_header(&vmstat, &words);
        else if (vmstat.column_count)
            read_vmstat_row(&vmstat, &words);
    }
    for (size_t i = 0; i < vmstat.column_count && vmstat.rows > 1; i++) {
        const VmstatColumn *column = vmstat.columns[i];
        Counter *counter = column->name ? counters_get(counters, column->name, column->unit) : NULL;
        if (counter)
            *(column->is_rate ? &counter->per_second : &counter->level) =
                vmstat.sums[column - vmstat_columns] / (vmstat.rows - 1);
    }
}
