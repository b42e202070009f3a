/* The output of vmstat, averaged over its rows. */
#include "runs/counters.h"

#include "read/text/words.h"
#include "runs/numbers.h"

enum { MOST_COLUMNS = 32 };

typedef struct {
    const char *headings; /* any of these words */
    const char *name;     /* NULL if it gets no row */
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
    {"b swpd free buff cache inact active si so bi bo st gu"},
};

/* Mail wraps vmstat's long lines, so headings and rows are gathered word by word. */
typedef struct {
    const VmstatColumn *columns[MOST_COLUMNS];
    size_t column_count;
    bool in_header;
    double row[MOST_COLUMNS];
    size_t filled;
    double sums[G_N_ELEMENTS(vmstat_columns)];
    size_t rows;
} Vmstat;

static const VmstatColumn *vmstat_column(Word heading)
{
    for (size_t i = 0; i < G_N_ELEMENTS(vmstat_columns); i++)
        if (word_among(heading, vmstat_columns[i].headings))
            return &vmstat_columns[i];
    return NULL;
}

static void read_vmstat_header(Vmstat *vmstat, const char *line)
{
    const char *rest = line;
    if (word_is(word_next(&rest), "r") && word_is(word_next(&rest), "b")) {
        vmstat->column_count = vmstat->filled = 0;
        vmstat->in_header = true;
    }
    const VmstatColumn *column;
    while (vmstat->in_header && (column = vmstat_column(word_next(&line))))
        if (vmstat->column_count < MOST_COLUMNS)
            vmstat->columns[vmstat->column_count++] = column;
}

static void read_vmstat_row(Vmstat *vmstat, const char *line)
{
    size_t filled = vmstat->filled;
    for (Word word; filled < vmstat->column_count && (word = word_next(&line)).length; filled++) {
        vmstat->row[filled] = number_value(word.start, DECIMAL_POINT);
        if (number_length(word.start) != word.length || isnan(vmstat->row[filled]))
            return;
    }
    vmstat->in_header = false;
    vmstat->filled = filled;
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
        if (!g_ascii_isdigit(*skip_blanks(*lines)))
            read_vmstat_header(&vmstat, *lines);
        else if (vmstat.column_count)
            read_vmstat_row(&vmstat, *lines);
    }
    for (size_t i = 0; i < vmstat.column_count && vmstat.rows > 1; i++) {
        const VmstatColumn *column = vmstat.columns[i];
        Counter *counter = column->name ? counters_get(counters, column->name, column->unit) : NULL;
        if (counter)
            *(column->is_rate ? &counter->per_second : &counter->level) =
                vmstat.sums[column - vmstat_columns] / (vmstat.rows - 1);
    }
}
