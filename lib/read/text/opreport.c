/* opreport's tables: images, symbols, details, call graphs and differences. */
#include "read/text/opreport_row.h"
#include "read/text/preamble.h"
#include "read/text/wrap.h"

#include <inttypes.h>

enum { MOST_NAME_LINES = 64, SHORTEST_BLOCK_RULER = 60 };

typedef struct {
    Location location;
    StringId application;
    uint32_t block; /* how many rulers came before it */
    uint64_t address;
    uint64_t line;
    size_t indent;
    size_t count_end;
    bool is_detail;
    bool is_self; /* the callee of a call graph that stands for the function's own samples */
} Row;

typedef struct {
    Passage *passage;
    RowLayout layout;
    RowFigures figures; /* of the row being read */
    RowFigures ahead;   /* of a row being looked at */
    GArray *rows;
    GArray *cells; /* RowCell: a run for each row */
    GArray *columns;
    Total total; /* of the first column */
    uint32_t block;

    size_t widest; /* of the lines so far */
    bool has_heading;
    bool is_wrapped;
    bool has_blocks;
    bool has_self;
    bool has_details;
} Reader;

static Row *row_at(const Reader *reader, size_t index)
{
    return &g_array_index(reader->rows, Row, index);
}

static RowCell *cell_at(const Reader *reader, size_t row, size_t column)
{
    return &g_array_index(reader->cells, RowCell, row * reader->layout.classes + column);
}

static bool is_summary_heading(const Line *line)
{
    const char *text = line->text;
    return take_phrase(&text, "samples| %|");
}

static Start opreport_start_at(Lines *lines, size_t ahead)
{
    RowLayout layout;
    if (is_summary_heading(lines_peek(lines, ahead)) || layout_from_heading(lines, ahead, &layout))
        return START_HEADING;
    return layout_from_figures(lines, ahead, &layout) ? START_ROW : START_NONE;
}

/* After a blank line, rows whose percentages have another total are another table. */
static bool belongs(const Reader *reader, const RowFigures *figures)
{
    if (!reader->rows->len || reader->has_blocks || reader->has_self ||
        (reader->layout.is_summary ? figures->count_end > row_at(reader, 0)->count_end + 2
                                   : figures->indent > row_at(reader, 0)->indent))
        return true;
    const RowCell *cell = &g_array_index(figures->cells, RowCell, 0);
    Total total = reader->total;
    total_observe(&total, cell->samples, cell->percent);
    return total_is_consistent(&total) || !total_is_consistent(&reader->total);
}

static bool is_table_line(void *data, size_t ahead)
{
    Reader *reader = data;
    Lines *lines = reader->passage->lines;
    const Line *line = lines_peek(lines, ahead);
    bool set_apart = false;
    for (size_t i = 0; i < ahead; i++)
        set_apart |= !line_resembles_row(lines_peek(lines, i));
    if (line_is_ruler(line) && !ahead)
        return true;
    if (reader->layout.is_summary && line_is_ruler(line))
        return !reader->rows->len || indent_of(line->text) >= 4;
    return row_read_figures(lines, ahead, &reader->layout, &reader->ahead) &&
           (!set_apart || belongs(reader, &reader->ahead));
}

static bool could_continue(Reader *reader, size_t ahead)
{
    const Line *line = lines_peek(reader->passage->lines, ahead);
    return line && *line->quoted && !line_is_ruler(line) && !line_is_ellipsis(line) &&
           !line_resembles_row(line) && !preamble_starts(line) &&
           !row_read_figures(reader->passage->lines, ahead, &reader->layout, &reader->ahead);
}

static bool is_detail(const Reader *reader)
{
    const RowFigures *figures = &reader->figures;
    if (!reader->layout.has_address || !reader->rows->len || reader->has_blocks)
        return false;
    RowLayout layout = {.has_source = reader->layout.has_source};
    RowNames names;
    return figures->indent > row_at(reader, 0)->indent &&
           !row_split_names(figures->text->str + figures->names_at, &layout, &names);
}

static bool lacks_names(const Reader *reader, bool detail)
{
    const char *text = reader->figures.text->str + reader->figures.names_at;
    RowNames names;
    if (detail)
        return reader->layout.has_source && (!*skip_blanks(text) || name_is_open(text));
    return !row_split_names(text, &reader->layout, &names);
}

/* In a table that is wrapped anyway, a few plain words between two rows end the first. */
static bool overflowed(Reader *reader, const Line *next)
{
    Lines *lines = reader->passage->lines;
    size_t count = reader->figures.line_count;
    const Line *after = lines_peek(lines, count + 1);
    return reader->is_wrapped && after && after->length && !could_continue(reader, count + 1) &&
           lines_peek(lines, count - 1)->length + 1 + word_first(next->text).length >
               reader->widest;
}

static bool row_goes_on(Reader *reader, bool detail, const Line *next)
{
    if (next->length && lacks_names(reader, detail))
        return true;
    return !detail && (g_str_has_prefix(skip_blanks(next->text), "(tgid:") ||
                       name_continues(reader->figures.text->str, next) || overflowed(reader, next));
}

static void unwrap_names(Reader *reader, bool detail)
{
    RowFigures *row = &reader->figures;
    Passage *passage = reader->passage;
    for (size_t i = 0; i < MOST_NAME_LINES && could_continue(reader, row->line_count); i++) {
        const Line *next = lines_peek(passage->lines, row->line_count);
        if (!row_goes_on(reader, detail, next))
            break;
        wrap_join(row->text, next, passage->quotes);
        row->line_count++;
    }
    reader->is_wrapped |= row->line_count > 1;
    for (size_t i = 0; i < row->line_count; i++) {
        const Line *line = lines_peek(passage->lines, i);
        if (strchr(skip_blanks(line->text), ' ')) /* one long word cannot be wrapped */
            reader->widest = MAX(reader->widest, line->length);
    }
}

static StringId base_name(Passage *passage, Word path)
{
    const char *slash = memrchr(path.start, '/', path.length);
    return passage_string(passage, slash ? word_between(slash + 1, word_end(path)) : path);
}

static bool name_row(Reader *reader, Row *row)
{
    Passage *passage = reader->passage;
    RowNames names;
    const char *text = reader->figures.text->str + reader->figures.names_at;
    if (holds_figures(text)) /* rows were run together, as when a paragraph is refilled */
        return false;
    /* Where the indentation is lost, a detail still shows by having no names. */
    RowLayout bare = {.has_source = reader->layout.has_source};
    row->is_detail =
        reader->layout.has_address && reader->rows->len && !row_split_names(text, &bare, &names);
    if (!row_split_names(text, &reader->layout, &names) && !row->is_detail)
        return false;
    passage_source_line(passage, names.source, &row->location);
    if (row->is_detail)
        return true;
    if (reader->layout.is_summary) {
        row->location.module = passage_module(passage, names.symbol);
        row->application = base_name(passage, names.symbol);
        return true;
    }
    row->is_self = word_chop(&names.symbol, "[self]");
    row->location.module = passage_module(passage, names.image);
    row->location.symbol =
        passage_string(passage, word_between(names.symbol.start, word_end(names.symbol)));
    row->application = base_name(passage, names.application);
    return true;
}

static void read_row(Reader *reader)
{
    Passage *passage = reader->passage;
    RowFigures *figures = &reader->figures;
    row_read_figures(passage->lines, 0, &reader->layout, figures);
    unwrap_names(reader, is_detail(reader));
    Row row = {
        .block = reader->block,
        .address = figures->address,
        .line = lines_peek(passage->lines, 0)->number,
        .indent = figures->indent,
        .count_end = figures->count_end,
    };
    lines_skip(passage->lines, figures->line_count);
    if (!name_row(reader, &row)) {
        passage_unreadable(passage, row.line, figures->text->str);
        return;
    }
    passage_count_row(passage, figures->text->str);
    g_array_append_val(reader->rows, row);
    g_array_append_vals(reader->cells, figures->cells->data, figures->cells->len);
    reader->has_self |= row.is_self;
    reader->has_details |= row.is_detail;
    const RowCell *cell = cell_at(reader, reader->rows->len - 1, 0);
    if (reader->layout.is_summary ? row.count_end <= row_at(reader, 0)->count_end + 2
                                  : !row.is_detail && row.indent <= row_at(reader, 0)->indent)
        total_observe(&reader->total, cell->samples, cell->percent);
}

static void read_rows(Reader *reader)
{
    Lines *lines = reader->passage->lines;
    while (passage_resume(reader->passage, is_table_line, reader)) {
        const Line *line = lines_peek(lines, 0);
        if (!line_is_ruler(line)) {
            read_row(reader);
            continue;
        }
        reader->block++;
        reader->has_blocks |= !reader->layout.is_summary && line->length >= SHORTEST_BLOCK_RULER;
        lines_skip(lines, 1);
    }
}

static void observe_row(Reader *reader, size_t index)
{
    for (size_t column = 0; column < reader->layout.classes; column++) {
        const RowCell *cell = cell_at(reader, index, column);
        total_observe(&g_array_index(reader->columns, CountColumn, column).total, cell->samples,
                      cell->percent);
    }
}

static void add_row(Reader *reader, size_t index, const Location *location, StringId application)
{
    Module *module = profile_module(reader->passage->profile, location->module);
    module->is_program |=
        application && module->name == profile_string(reader->passage->profile, application);
    for (size_t column = 0; column < reader->layout.classes; column++)
        column_add(reader->passage, &g_array_index(reader->columns, CountColumn, column),
                   application, location, cell_at(reader, index, column)->samples);
}

/* Takes the counts of one row from those of another, if they are all there. */
static bool take_counts(Reader *reader, size_t whole, size_t part)
{
    for (size_t column = 0; column < reader->layout.classes; column++)
        if (cell_at(reader, part, column)->samples > cell_at(reader, whole, column)->samples)
            return false;
    for (size_t column = 0; column < reader->layout.classes; column++)
        cell_at(reader, whole, column)->samples -= cell_at(reader, part, column)->samples;
    return true;
}

/* An application's row includes those indented under it, its own image among them. */
static void add_images(Reader *reader)
{
    for (size_t i = 0, next; i < reader->rows->len; i = next) {
        const Row *application = row_at(reader, i);
        observe_row(reader, i);
        for (next = i + 1; next < reader->rows->len; next++) {
            const Row *row = row_at(reader, next), *first = row_at(reader, i + 1);
            bool is_indented = first->count_end > application->count_end + 2;
            if (is_indented ? row->count_end <= application->count_end + 2
                            : first->block == application->block || !take_counts(reader, i, next))
                break;
            add_row(reader, next, &row->location, application->application);
        }
        if (next == i + 1)
            add_row(reader, i, &application->location, application->application);
    }
}

static void add_detail(Reader *reader, size_t symbol, size_t index)
{
    const Row *row = row_at(reader, index), *owner = row_at(reader, symbol);
    Location location = row->location;
    location.module = owner->location.module;
    location.symbol = owner->location.symbol;
    location.position = row->address;
    location.flags = LOCATION_POSITIONED;
    /* It may be from a symbol whose own row was cut out or cannot be read. */
    if (row->address >= owner->address && take_counts(reader, symbol, index))
        add_row(reader, index, &location, owner->application);
    else
        passage_unreadable(reader->passage, row->line, "it does not fit the symbol above it");
}

static void add_symbols(Reader *reader)
{
    for (size_t i = 0, next; i < reader->rows->len; i = next) {
        Row *row = row_at(reader, i);
        observe_row(reader, i);
        for (next = i + 1; next < reader->rows->len && row_at(reader, next)->is_detail; next++)
            add_detail(reader, i, next);
        if (reader->has_details)
            row->location.file = row->location.line = 0;
        add_row(reader, i, &row->location, row->application);
    }
}

/* Where the indentation is lost, a function's own row is the one that its [self] row repeats. */
static void add_row_before_self(Reader *reader, size_t first, size_t self)
{
    for (size_t i = self; i-- > first;) {
        const Row *row = row_at(reader, i);
        if (row->location.symbol == row_at(reader, self)->location.symbol &&
            cell_at(reader, i, 0)->samples == cell_at(reader, self, 0)->samples) {
            observe_row(reader, i);
            add_row(reader, i, &row->location, row->application);
            return;
        }
    }
}

/* Callers and callees are pairs, which do not determine stacks: only the flat profile is kept. */
static void add_call_graph(Reader *reader, size_t least_indent, size_t most_indent)
{
    for (size_t i = 0, first = 0; i < reader->rows->len; i++) {
        const Row *row = row_at(reader, i);
        if (least_indent == most_indent && row->is_self) {
            add_row_before_self(reader, first, i);
            first = i + 1;
        } else if (least_indent < most_indent && row->indent == least_indent && !row->is_self) {
            observe_row(reader, i);
            add_row(reader, i, &row->location, row->application);
        }
    }
}

static void add_rows(Reader *reader)
{
    Passage *passage = reader->passage;
    size_t least = SIZE_MAX, most = 0;
    for (size_t i = 0; i < reader->rows->len; i++) {
        least = MIN(least, row_at(reader, i)->indent);
        most = MAX(most, row_at(reader, i)->indent);
    }
    g_autoptr(GArray) columns = reader->columns = columns_new(passage, reader->layout.classes);
    if (reader->layout.is_summary) {
        add_images(reader);
    } else if (reader->has_self ||
               (reader->has_blocks && least < most && !reader->has_details && reader->block > 1)) {
        passage->kind = "opreport -c";
        add_call_graph(reader, least, most);
    } else {
        passage->kind = reader->has_details ? "opreport -d" : "opreport -l";
        add_symbols(reader);
    }
    if (!columns_finish(passage, columns) && !reader->has_heading)
        passage_fail(passage, passage->line,
                     "no one total explains these counts and percentages; if they are opreport's, "
                     "paste each table with its heading");
}

static bool read_layout(Lines *lines, RowLayout *layout)
{
    size_t heading = layout_from_heading(lines, 0, layout);
    lines_skip(lines, heading);
    if (heading)
        return true;
    bool is_summary = is_summary_heading(lines_peek(lines, 0));
    for (const Line *line; (line = lines_peek(lines, 0)) && (!line->length || line_is_ruler(line));)
        lines_skip(lines, 1);
    if (!layout_from_figures(lines, 0, layout) &&
        !(is_summary && layout_from_figures(lines, 1, layout)))
        return false;
    layout->is_summary = is_summary;
    if (!is_summary)
        layout_guess_names(lines, layout);
    return true;
}

static void read_opreport(Passage *passage)
{
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(Row));
    g_autoptr(GArray) cells = g_array_new(FALSE, FALSE, sizeof(RowCell));
    Reader reader = {.passage = passage, .rows = rows, .cells = cells};
    reader.has_heading = opreport_start_at(passage->lines, 0) == START_HEADING;
    if (!read_layout(passage->lines, &reader.layout))
        return;
    row_figures_init(&reader.figures);
    row_figures_init(&reader.ahead);
    read_rows(&reader);
    row_figures_clear(&reader.ahead);
    row_figures_clear(&reader.figures);
    if (rows->len)
        add_rows(&reader);
    else
        passage_fail(passage, passage->line, "this opreport table has no rows that can be read");
}

const TextFormat opreport_format = {"opreport", opreport_start_at, read_opreport};
