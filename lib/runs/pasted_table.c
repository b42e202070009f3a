/*
 * A table of throughput has one of three shapes:
 *
 *     clients  master  patch       variant    1     8       variant  clients  tps
 *     1           610    630       master   610  4500       master         1  610
 *     8          4500   4700       patch    630  4700       patch          1  630
 *
 * The last may have several columns of runs. Columns of settings tell cases apart. In the first two
 * shapes, workloads may stand in place of the client counts.
 */
#include "runs/entries.h"

#include "base/error.h"
#include "runs/grid.h"
#include "runs/headings.h"
#include "runs/numbers.h"

#include <string.h>

enum { MOST_COLUMNS = 2000, LINES_TO_FIRST_ROW = 4 };

typedef enum {
    SHAPE_NONE,
    SHAPE_ROW_PER_CLIENTS, /* or workload */
    SHAPE_ROW_PER_VARIANT,
    SHAPE_ROW_PER_RUN,
} Shape;

typedef struct {
    Entries *entries;
    char separator;
    char **header;
    size_t width;
    Shape shape;
    int columns[ROLE_OTHER + 1]; /* the first with each role, or -1 */
    Role *roles;                 /* by column */
    bool has_workloads;          /* in place of client counts */
    DecimalMark mark;
    size_t line; /* the index of the one being read */
} Grid;

static void grid_clear(Grid *grid)
{
    g_clear_pointer(&grid->header, g_strfreev);
    g_clear_pointer(&grid->roles, g_free);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Grid, grid_clear)

/* "64", "c=64" or "64 clients"; else NaN. */
static double clients_in(const char *cell)
{
    size_t start = strcspn(cell, "0123456789");
    g_autofree char *before = g_strdelimit(g_strndup(cell, start), "=", ' ');
    const char *after = cell + start + number_length(cell + start);
    if ((start && heading_role(before) != ROLE_CLIENTS) ||
        (*after && !g_str_equal(after, ":") && heading_role(after) != ROLE_CLIENTS))
        return NAN;
    bool groups_by_points = number_mark(cell + start) == DECIMAL_UNKNOWN && strchr(cell, '.') &&
                            !g_str_has_suffix(cell, ".000");
    double clients = number_value(cell + start, groups_by_points ? DECIMAL_COMMA : DECIMAL_POINT);
    return clients == floor(clients) ? clients : NAN;
}

static void index_roles(Grid *grid)
{
    memset(grid->columns, -1, sizeof grid->columns);
    for (int i = grid->width - 1; i >= 0; i--)
        grid->columns[grid->roles[i]] = i;
}

static bool has(const Grid *grid, Role role)
{
    return grid->columns[role] >= 0;
}

static bool is_aligned(const Grid *grid)
{
    return grid->separator == ' ' || grid->separator == WIDE_GAP;
}

/* "C" is the client count only if it comes first and nothing else is. Else it is a variant. */
static void find_roles(Grid *grid)
{
    grid->roles = g_new(Role, grid->width);
    size_t clients = 0, letters = 0;
    for (size_t i = 0; i < grid->width; i++) {
        grid->roles[i] = heading_role(grid->header[i]);
        clients += grid->roles[i] == ROLE_CLIENTS;
        letters += strlen(grid->header[i]) == 1;
    }
    for (size_t i = 0; i < grid->width; i++)
        if (grid->roles[i] == ROLE_CLIENTS && strlen(grid->header[i]) == 1 &&
            (clients > 1 ? i > 0 : i > 0 && letters > 1))
            grid->roles[i] = ROLE_OTHER;
    index_roles(grid);
}

static size_t client_counts_in(const Grid *grid)
{
    size_t counts = 0;
    for (size_t i = 0; i < grid->width; i++)
        counts += !isnan(clients_in(grid->header[i]));
    return counts;
}

/* Without client counts, a word such as "tps" must show that more is better. */
static bool may_have_workloads(const Grid *grid)
{
    const char *before = "";
    for (size_t i = grid->line; i-- > 0 && !*before;)
        before = grid->entries->output->lines[i];
    return grid->width > 2 && has(grid, ROLE_OTHER) && !has(grid, ROLE_CLIENTS) &&
           (names_throughput(grid->header[0]) ||
            (names_throughput(before) && (grid->roles[0] <= ROLE_SETTING || !*grid->header[0])));
}

static Shape shape_of(Grid *grid, char *const *first_row)
{
    find_roles(grid);
    if (has(grid, ROLE_VARIANT) && (has(grid, ROLE_THROUGHPUT) || has(grid, ROLE_REPEAT)))
        return SHAPE_ROW_PER_RUN;
    size_t counts = client_counts_in(grid) - !isnan(clients_in(grid->header[0]));
    if (grid->width > 2 && counts == grid->width - 1 && grid->roles[0] != ROLE_SUSPECT &&
        (grid->roles[0] != ROLE_OTHER || names_throughput(grid->header[0])))
        return SHAPE_ROW_PER_VARIANT;
    if (!has(grid, ROLE_REPEAT) && isnan(clients_in(*first_row)) && may_have_workloads(grid)) {
        bool has_variants_in_rows = grid->roles[0] == ROLE_VARIANT || names_baseline(*first_row);
        grid->has_workloads = true;
        grid->roles[0] = ROLE_SETTING;
        index_roles(grid);
        return has_variants_in_rows ? SHAPE_ROW_PER_VARIANT : SHAPE_ROW_PER_CLIENTS;
    }
    if (grid->width > 2 && !*grid->header[0] && !has(grid, ROLE_CLIENTS)) {
        grid->roles[0] = has(grid, ROLE_REPEAT) ? ROLE_VARIANT : ROLE_CLIENTS;
        index_roles(grid);
        return has(grid, ROLE_REPEAT) ? SHAPE_ROW_PER_RUN : SHAPE_ROW_PER_CLIENTS;
    }
    return grid->width > 1 && has(grid, ROLE_CLIENTS) ? SHAPE_ROW_PER_CLIENTS : SHAPE_NONE;
}

/* Wide figures may leave only one blank between the cells of a row. */
static char **row_cells(const Grid *grid, const char *line)
{
    char **cells = grid_cells(line, grid->separator);
    if (grid->separator != WIDE_GAP || g_strv_length(cells) >= grid->width)
        return cells;
    g_strfreev(cells);
    return grid_cells(line, ' ');
}

static bool is_row(const Grid *grid, char **cells)
{
    size_t count = g_strv_length(cells), figures = 0;
    int clients = grid->shape == SHAPE_ROW_PER_VARIANT ? -1 : grid->columns[ROLE_CLIENTS];
    for (size_t i = 0; i < count; i++)
        figures += (int)i != clients && (number_length(cells[i]) || (i && names_failure(cells[i])));
    if (clients >= 0)
        return figures && (size_t)clients < count && !isnan(clients_in(cells[clients]));
    if (grid->has_workloads && count != grid->width)
        return false;
    return figures && figures + 1 >= grid->width / 2 && count <= grid->width;
}

/* Aligned text has nothing above the names of its rows, if the header is one cell short. */
static void set_header(Grid *grid, const char *line, size_t row_width)
{
    grid_clear(grid);
    grid->has_workloads = false;
    grid->header = grid_cells(line, grid->separator);
    grid->width = g_strv_length(grid->header);
    if (!is_aligned(grid) || grid->width + 1 != row_width || !strchr(" \t", *line))
        return;
    grid->header = g_renew(char *, grid->header, ++grid->width + 1);
    memmove(grid->header + 1, grid->header, grid->width * sizeof(char *));
    grid->header[0] = g_strdup("");
}

/* A sentence can have the word "clients" too, but no full row of figures follows it. */
static bool starts_table(Grid *grid)
{
    char *const *lines = grid->entries->output->lines + grid->line;
    if (!is_aligned(grid) && !strchr(*lines, grid->separator))
        return false;
    for (size_t i = 1; i <= LINES_TO_FIRST_ROW && lines[i]; i++) {
        g_auto(GStrv) cells = grid_cells(lines[i], grid->separator);
        if (!*cells)
            continue;
        set_header(grid, *lines, g_strv_length(cells));
        grid->shape =
            grid->width && grid->width <= MOST_COLUMNS ? shape_of(grid, cells) : SHAPE_NONE;
        if (grid->shape && is_row(grid, cells))
            return !is_aligned(grid) || g_strv_length(cells) == grid->width;
        if (!grid->shape || heading_role(*cells) == ROLE_CLIENTS)
            return false;
    }
    return false;
}

/* "patch/master", where both are columns too. */
static bool is_quotient(const Grid *grid, const char *heading)
{
    g_auto(GStrv) sides = g_strsplit(heading, "/", 2);
    const char *const *header = (const char *const *)grid->header;
    return strchr(heading, '/') && g_strv_contains(header, g_strstrip(sides[0])) &&
           g_strv_contains(header, g_strstrip(sides[1]));
}

/* What a column holds whose heading does not say. If it is a variant's figures, ROLE_OTHER. */
static Role role_by_content(const Grid *grid, int column, bool has_figures)
{
    bool lists_runs = has(grid, ROLE_THROUGHPUT) || has(grid, ROLE_REPEAT);
    int clients = grid->columns[ROLE_CLIENTS];
    if (lists_runs && !has_figures)
        return has(grid, ROLE_VARIANT) ? ROLE_SETTING : ROLE_VARIANT;
    if (column < clients && (size_t)clients + 1 < grid->width &&
        !names_baseline(grid->header[column]))
        return ROLE_SETTING;
    return has_figures && !is_quotient(grid, grid->header[column]) ? ROLE_OTHER : ROLE_DERIVED;
}

/* Whether only the word above a column of figures keeps it from being read as a variant's. */
static bool might_be_variant(const Grid *grid, int column)
{
    Role role = grid->roles[column];
    return role == ROLE_SUSPECT || role == ROLE_VARIANT || role == ROLE_REPEAT ||
           (role == ROLE_CLIENTS && column != grid->columns[ROLE_CLIENTS]);
}

/* Finds the decimal mark, and settles the roles that depend on what the columns hold. */
static void survey(Grid *grid, char *const *lines)
{
    g_autofree bool *has_figures = g_new0(bool, grid->width);
    for (; *lines; lines++) {
        g_auto(GStrv) cells = row_cells(grid, *lines);
        size_t count = is_row(grid, cells) ? g_strv_length(cells) : 0;
        for (size_t i = 0; i < MIN(count, grid->width); i++) {
            has_figures[i] |= number_length(cells[i]) > 0 && !g_str_has_suffix(cells[i], "%");
            if (!grid->mark && is_number(cells[i]))
                grid->mark = number_mark(cells[i]);
        }
    }
    for (size_t i = 0; i < grid->width && grid->shape != SHAPE_ROW_PER_VARIANT; i++) {
        if (grid->roles[i] == ROLE_OTHER) {
            grid->roles[i] = role_by_content(grid, i, has_figures[i]);
            index_roles(grid);
        }
    }
    if (grid->shape == SHAPE_ROW_PER_CLIENTS &&
        (has(grid, ROLE_THROUGHPUT) || has(grid, ROLE_REPEAT)) &&
        (has(grid, ROLE_VARIANT) || !has(grid, ROLE_OTHER)))
        grid->shape = SHAPE_ROW_PER_RUN;
    for (size_t i = 0; i < grid->width && grid->shape == SHAPE_ROW_PER_CLIENTS; i++)
        if (has_figures[i] && might_be_variant(grid, i))
            diagnose(
                grid->entries->experiment->diagnostics, SEVERITY_WARNING,
                "%s: the column '%.40s' is left out; rename it if it is a variant's throughput",
                grid->entries->name, grid->header[i]);
}

/* "4700", "4.7k", "4700 tps", "4700 (+4%)" or "4700 +- 30"; else NaN. */
static double throughput_in(const char *cell, DecimalMark mark)
{
    const char *rest = cell + number_length(cell);
    double scale = *rest == 'k' || *rest == 'K' ? 1e3 : *rest == 'M' ? 1e6 : 1;
    rest += scale > 1;
    rest += strspn(rest, " ");
    bool is_remark = *rest == '(' || g_str_has_prefix(rest, "\u00b1") ||
                     g_str_has_prefix(rest, "+-") || g_str_has_prefix(rest, "+/-");
    if (*rest && !is_remark && heading_role(rest) != ROLE_THROUGHPUT)
        return NAN;
    return number_value(cell, mark) * scale;
}

/* `entry` has all but the figure. */
static bool add_cell(const Grid *grid, Entry entry, const char *heading, char *cell, GError **error)
{
    static const char *const blanks[] = {"",  "-", "--",   "n/a",    "na",     "null", "none",
                                         "?", "x", "#n/a", "\u2013", "\u2014", NULL};
    Entries *entries = grid->entries;
    number_join_groups(cell);
    g_autofree char *plain = g_ascii_strdown(cell, -1);
    double throughput = throughput_in(cell, grid->mark);
    entry.score.is_aborted = names_failure(cell);
    if (isnan(throughput) && !entry.score.is_aborted && !g_strv_contains(blanks, plain))
        return failure(error, "%s:%llu: '%.40s' under '%.40s' is not a throughput", entries->name,
                       line_number(entries, grid->line), cell, heading);
    bool is_per_minute = heading_is_per_minute(heading) || heading_is_per_minute(cell) ||
                         heading_is_per_minute(grid->header[0]);
    entry.score.throughput = is_per_minute ? throughput / 60 : throughput;
    g_autofree char *label = g_strdup_printf("%.40s is '%.40s'", entry.variant, cell);
    entry.label = label;
    /* Spreadsheets write semicolons where the comma is the decimal mark, and the point groups. */
    if (grid->separator == ';' && !grid->mark)
        entries->largest_whole = INFINITY;
    entries_add(entries, entry, grid->mark ? "" : cell);
    return true;
}

static const char *cell_at(char **cells, size_t count, int column)
{
    return column >= 0 && (size_t)column < count ? cells[column] : "";
}

static char *setting_of(const Grid *grid, char **cells, size_t count, size_t column)
{
    if (grid->has_workloads)
        return g_strndup(grid->shape == SHAPE_ROW_PER_VARIANT ? grid->header[column] : *cells, 40);
    GString *name = g_string_new(NULL);
    for (size_t i = 0; i < count && grid->shape != SHAPE_ROW_PER_VARIANT; i++)
        if (grid->roles[i] == ROLE_SETTING)
            g_string_append_printf(name, "%s%.40s=%.40s", name->len ? " " : "", grid->header[i],
                                   cells[i]);
    return g_string_free(name, FALSE);
}

/* The variant whose throughput a cell is, or NULL if it is none. */
static const char *variant_of(const Grid *grid, char **cells, size_t count, size_t column)
{
    Role role = grid->roles[column];
    if (grid->shape == SHAPE_ROW_PER_VARIANT)
        return column && (!grid->has_workloads || role == ROLE_OTHER) ? cells[0] : NULL;
    if (grid->shape == SHAPE_ROW_PER_CLIENTS)
        return role == ROLE_OTHER || role == ROLE_THROUGHPUT ? grid->header[column] : NULL;
    if (has(grid, ROLE_REPEAT) ? role != ROLE_REPEAT
                               : (int)column != grid->columns[ROLE_THROUGHPUT])
        return NULL;
    return has(grid, ROLE_VARIANT) ? cell_at(cells, count, grid->columns[ROLE_VARIANT]) : "tps";
}

static bool read_row(const Grid *grid, char **cells, GError **error)
{
    size_t count = g_strv_length(cells);
    if (count > grid->width || (is_aligned(grid) && count < grid->width))
        return failure(error,
                       "%s:%llu: the row has %zu cells, but the header has %zu; write '-' "
                       "for a missing figure",
                       grid->entries->name, line_number(grid->entries, grid->line), count,
                       grid->width);
    double clients = clients_in(cell_at(cells, count, grid->columns[ROLE_CLIENTS]));
    for (size_t i = 0; i < count; i++) {
        const char *heading = grid->header[i];
        g_autofree char *setting = setting_of(grid, cells, count, i);
        Entry entry = {NO_SCORE, grid->line, variant_of(grid, cells, count, i), .setting = setting};
        entry.score.clients = grid->shape == SHAPE_ROW_PER_VARIANT ? clients_in(heading) : clients;
        if (entry.variant && !add_cell(grid, entry, heading, cells[i], error))
            return false;
    }
    return true;
}

/* Such as "Total" or "ratio". */
static bool is_derived_row(const Grid *grid, char **cells)
{
    bool has_names = grid->shape != SHAPE_ROW_PER_CLIENTS || grid->has_workloads;
    return has_names && **cells && grid->roles[0] != ROLE_DERIVED &&
           (names_summary(*cells) || heading_role(*cells) == ROLE_DERIVED);
}

static bool is_same_header(const Grid *grid, const char *header, const char *line)
{
    g_auto(GStrv) first = grid_cells(header, grid->separator);
    g_auto(GStrv) second = grid_cells(line, grid->separator);
    return g_strv_equal((const char **)first, (const char **)second);
}

static bool read_rows(Grid *grid, GError **error)
{
    Entries *entries = grid->entries;
    char *const *lines = entries->output->lines;
    const char *header = lines[grid->line];
    survey(grid, lines + grid->line + 1);
    for (; lines[grid->line]; grid->line++) {
        g_auto(GStrv) cells = row_cells(grid, lines[grid->line]);
        g_auto(Grid) next = {entries, grid->separator, .line = grid->line};
        unsigned long long number = line_number(entries, grid->line);
        if (is_same_header(grid, header, lines[grid->line])) {
            entries->is_figures[grid->line] = true;
        } else if (!is_row(grid, cells) && starts_table(&next)) {
            experiment_omit(entries->experiment, OMISSION_FAILURE | OMISSION_UNREAD,
                            "%s:%llu: another table starts here, with other columns", entries->name,
                            number);
            break;
        } else if (is_row(grid, cells) && is_derived_row(grid, cells)) {
            entries->is_figures[grid->line] = true;
            experiment_omit(entries->experiment, OMISSION_HARMLESS,
                            "%s:%llu: the row '%.40s' seems to be worked out from others",
                            entries->name, number, *cells);
        } else if (is_row(grid, cells)) {
            if (!read_row(grid, cells, error))
                return false;
        } else if (g_strv_length(cells) == grid->width && is_number(cells[grid->width - 1])) {
            entries->is_figures[grid->line] = true;
            experiment_omit(entries->experiment, OMISSION_HARMLESS,
                            "%s:%llu: the row '%.40s' has no client count", entries->name, number,
                            *cells);
        }
    }
    return true;
}

bool entries_read_table(Entries *entries, GError **error)
{
    g_auto(Grid) grid = {entries};
    for (; entries->output->lines[grid.line]; grid.line++) {
        for (const char *separator = GRID_SEPARATORS; *separator; separator++) {
            grid.separator = *separator;
            if (starts_table(&grid))
                return read_rows(&grid, error);
        }
    }
    return true;
}
