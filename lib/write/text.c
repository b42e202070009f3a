#include "write/text.h"

#include "write/cells.h"

enum {
    GAP = 2,
    NARROWEST_TEXT = 12,
    NARROWEST_NAME = 24,
    WIDEST_PADDING = 60, /* a longer name pushes its own row along, not all the others */
    DEEPEST_GUIDES = 24,
};

#define BOLD "\033[1m"
#define FAINT "\033[2m"
#define RESET "\033[0m"

static const char *const tone_codes[] = {
    [TONE_FAINT] = FAINT,
    [TONE_HOT] = "\033[1;31m",
    [TONE_GOOD] = "\033[32m",
    [TONE_BAD] = "\033[31m",
};

/* A column as it will be printed. */
typedef struct {
    size_t index;
    GPtrArray *texts; /* the heading, then each row's */
    size_t width;
    bool is_text;
    bool is_naming; /* it names the rows, so a cell that does not fit gets a line of its own */
} TextColumn;

typedef struct {
    const Table *table;
    const Style *style;
    const char *margin;
    FILE *stream;
    size_t width; /* SIZE_MAX if there is no limit */
} Printer;

static size_t width_of(const Style *style)
{
    return style->width ?: style->terminal_width ?: SIZE_MAX;
}

/* Takes printable text, and gives it back in the style's character set. */
static char *adapt(const Style *style, char *text)
{
    if ((style->unicode && !style->width) || g_str_is_ascii(text))
        return text;
    g_autofree char *original = text;
    return text_to_ascii(original);
}

static void put_line(const Style *style, const char *margin, char *line, const char *code,
                     FILE *stream)
{
    bool is_coloured = style->color && code;
    fprintf(stream, "%s%s%s%s\n", margin, is_coloured ? code : "", g_strchomp(line),
            is_coloured ? RESET : "");
}

static void put_paragraph(const Style *style, const char *text, const char *code, FILE *stream)
{
    g_autofree char *adapted = adapt(style, text_printable(text));
    g_autoptr(GPtrArray) lines = text_wrap(adapted, width_of(style));
    for (guint i = 0; i < lines->len; i++)
        put_line(style, "", lines->pdata[i], code, stream);
}

/* Draws the lines of a tree, from the last row up, since each depends on later siblings. */
static void prefix_guides(const Table *table, GPtrArray *texts)
{
    bool continues[DEEPEST_GUIDES + 1] = {false};
    size_t deepest = 0;
    for (size_t row = 0; row < table_row_count(table); row++)
        deepest = MAX(deepest, table_style(table, row)->depth);
    for (size_t row = table_row_count(table); row-- > 0;) {
        size_t depth = table_style(table, row)->depth;
        GString *guided = g_string_new(NULL);
        for (size_t level = 1; level <= depth; level++)
            g_string_append(guided, deepest > DEEPEST_GUIDES ? " "
                                    : level < depth          ? (continues[level] ? "│ " : "  ")
                                                    : (continues[level] ? "├ " : "└ "));
        for (size_t level = depth; level <= DEEPEST_GUIDES; level++)
            continues[level] = level == depth;
        g_autofree char *name = texts->pdata[row + 1];
        texts->pdata[row + 1] = g_string_free(g_string_append(guided, name), FALSE);
    }
}

static TextColumn text_column_new(const Printer *printer, size_t column)
{
    const Table *table = printer->table;
    TextColumn printed = {column, g_ptr_array_new_with_free_func(g_free), 0,
                          table_column(table, column)->type == COLUMN_TEXT};
    g_ptr_array_add(printed.texts, text_printable(table_column(table, column)->heading));
    for (size_t row = 0; row < table_row_count(table); row++)
        g_ptr_array_add(printed.texts, cell_for_people(table, row, column));
    if (table->layout == LAYOUT_TREE && column + 1 == table_column_count(table))
        prefix_guides(table, printed.texts);
    for (guint i = 0; i < printed.texts->len; i++) {
        printed.texts->pdata[i] = adapt(printer->style, printed.texts->pdata[i]);
        size_t width = text_width(printed.texts->pdata[i]);
        printed.width = MAX(printed.width, printer->width == SIZE_MAX ? MIN(width, WIDEST_PADDING)
                                                                      : MIN(width, printer->width));
    }
    return printed;
}

static void text_column_clear(void *printed)
{
    g_ptr_array_unref(((TextColumn *)printed)->texts);
}

/* A number is never cut, though its heading may be. */
static size_t narrowest(const TextColumn *printed)
{
    size_t width = printed->is_naming ? NARROWEST_NAME : NARROWEST_TEXT;
    for (guint i = 1; !printed->is_text && i < printed->texts->len; i++)
        width = MAX(width, text_width(printed->texts->pdata[i]));
    return MIN(width, printed->width);
}

/* Names give way last. */
static size_t slack_of(const TextColumn *printed)
{
    return printed->is_naming ? printed->width / 2 : printed->width;
}

/* Takes from the widest, until all fit or none can give more. */
static void squeeze(TextColumn *columns, size_t count, size_t width)
{
    g_autofree size_t *floors = g_new(size_t, count);
    size_t used = GAP * (count - 1);
    for (size_t i = 0; i < count; i++) {
        floors[i] = narrowest(&columns[i]);
        used += columns[i].width;
    }
    for (; used > width; used--) {
        TextColumn *widest = NULL;
        for (size_t i = 0; i < count; i++)
            if (columns[i].width > floors[i] &&
                (!widest || slack_of(&columns[i]) >= slack_of(widest)))
                widest = &columns[i];
        if (!widest)
            return;
        widest->width--;
    }
}

static void append_padded(GString *line, const Printer *printer, const TextColumn *printed,
                          const char *text)
{
    bool is_name =
        printer->table->layout != LAYOUT_LISTING && !strchr(text + strspn(text, " "), ' ');
    g_autofree char *fitted =
        printer->width == SIZE_MAX ? g_strdup(text) : text_shorten(text, printed->width, is_name);
    int padding = (int)(printed->width - MIN(printed->width, text_width(fitted)));
    g_string_append_printf(line, "%*s%s%*s", printed->is_text ? 0 : padding, "", fitted,
                           (printed->is_text ? padding : 0) + GAP, "");
}

/* Ends `line`, which is `indent` wide, with the name. What the page cannot hold goes on below. */
static void put_long_name(const Printer *printer, GString *line, size_t indent, const char *name,
                          const char *code)
{
    g_autoptr(GPtrArray) parts =
        text_wrap(name, MAX(printer->width - MIN(indent, printer->width), NARROWEST_TEXT));
    for (guint i = 0; i < parts->len; i++) {
        put_line(printer->style, printer->margin, g_string_append(line, parts->pdata[i])->str, code,
                 printer->stream);
        g_string_printf(line, "%*s", (int)indent, "");
    }
}

static void put_cells(const Printer *printer, const TextColumn *columns, size_t count, size_t at,
                      const char *code)
{
    g_autoptr(GString) line = g_string_new(NULL);
    bool is_optional = at == 0;
    for (size_t i = 0, indent = 0; i < count; indent += columns[i++].width + GAP) {
        const char *text = columns[i].texts->pdata[at];
        if (columns[i].is_naming && text_width(text) > columns[i].width) {
            put_long_name(printer, line, indent, text, code);
            g_string_printf(line, "%*s", (int)(indent + columns[i].width + GAP), "");
            is_optional = true;
        } else {
            append_padded(line, printer, &columns[i], text);
        }
    }
    if (!is_optional || line->str[strspn(line->str, " ")])
        put_line(printer->style, printer->margin, line->str, code, printer->stream);
}

/* Such a remark is a sentence, to be shown whole and once. The others are headings or source. */
static bool is_about_row(const Printer *printer, const RowStyle *style)
{
    return printer->table->layout == LAYOUT_COLUMNS && style->depth > 0;
}

static void put_remark(const Printer *printer, const TextColumn *columns, size_t count,
                       const RowStyle *style)
{
    int indent = 0;
    for (size_t i = 0; i < count && columns[i].index < style->depth; i++)
        indent += (int)columns[i].width + GAP;
    g_autofree char *text = adapt(printer->style, text_printable(style->remark));
    if (is_about_row(printer, style)) {
        g_autoptr(GString) margin = g_string_new(NULL);
        g_string_printf(margin, "%*s", indent, "");
        put_long_name(printer, margin, (size_t)indent, text, tone_codes[style->tone]);
        return;
    }
    g_autofree char *line = g_strdup_printf("%*s%s", indent, "", text);
    g_autofree char *fitted = text_shorten(line, printer->width, false);
    bool is_source = printer->table->layout == LAYOUT_LISTING && style->tone == TONE_PLAIN;
    put_line(printer->style, printer->margin, fitted,
             is_source ? "\033[36m" : tone_codes[style->tone], printer->stream);
}

static void put_panel(const Printer *printer, TextColumn *columns, size_t count, bool is_first)
{
    if (count > 0)
        squeeze(columns, count, printer->width);
    put_cells(printer, columns, count, 0, FAINT);
    for (size_t row = 0; row < table_row_count(printer->table); row++) {
        const RowStyle *style = table_style(printer->table, row);
        if (!style->remark)
            put_cells(printer, columns, count, row + 1, tone_codes[style->tone]);
        else if (is_first || !is_about_row(printer, style))
            put_remark(printer, columns, count, style);
    }
}

/* The column that names the rows: the lock or the symbol, or else the first with text. */
static TextColumn *naming_column(const Printer *printer, TextColumn *columns, size_t count)
{
    TextColumn *naming = NULL;
    for (TextColumn *printed = columns + count; printed-- > columns;) {
        const char *name = table_column(printer->table, printed->index)->name;
        if (g_str_equal(name, "symbol") || g_str_equal(name, "lock"))
            return printed;
        naming = printed->is_text ? printed : naming;
    }
    return naming ?: columns;
}

/* Columns that cannot fit side by side go on in another panel, under the same names. */
static void put_panels(const Printer *printer, TextColumn *columns, size_t count)
{
    TextColumn *naming = naming_column(printer, columns, count);
    naming->is_naming =
        naming->is_text && printer->style->width && printer->table->layout == LAYOUT_COLUMNS;
    g_autofree TextColumn *panel = g_new(TextColumn, count + 1);
    for (const TextColumn *next = columns; next < columns + count;) {
        size_t held = 0, used = narrowest(naming), first = (size_t)(next - columns);
        if (naming < next)
            panel[held++] = *naming;
        for (bool has_other = false; next < columns + count; next++) {
            used += next == naming ? 0 : GAP + narrowest(next);
            if (has_other && used > printer->width)
                break;
            panel[held++] = *next;
            has_other |= next != naming;
        }
        if (naming >= next)
            panel[held++] = *naming;
        fputs(first ? "\n" : "", printer->stream);
        put_panel(printer, panel, held, !first);
    }
}

void text_write_rows(const Table *table, const Style *style, const char *margin, FILE *stream)
{
    Printer printer = {table, style, margin, stream, width_of(style)};
    g_autoptr(GArray) columns = g_array_new(FALSE, FALSE, sizeof(TextColumn));
    g_array_set_clear_func(columns, text_column_clear);
    for (size_t column = 0; column < table_column_count(table); column++) {
        if (!column_is_for_people(table, column))
            continue;
        TextColumn printed = text_column_new(&printer, column);
        g_array_append_val(columns, printed);
    }
    if (columns->len > 0)
        put_panels(&printer, (TextColumn *)columns->data, columns->len);
    else
        put_panel(&printer, NULL, 0, true);
}

static bool write_text(const Result *result, const Style *style, FILE *stream,
                       G_GNUC_UNUSED GError **error)
{
    for (guint i = 0; i < result->summary->len; i++)
        put_paragraph(style, result->summary->pdata[i], NULL, stream);
    bool is_first = result->summary->len == 0;
    for (size_t i = 0; i < result->tables->len; i++) {
        const Table *table = result_table(result, i);
        if (table->audience == FOR_MACHINES)
            continue;
        fputs(is_first ? "" : "\n", stream);
        is_first = false;
        if (table->title)
            put_paragraph(style, table->title, BOLD, stream);
        text_write_rows(table, style, "", stream);
        for (guint note = 0; note < table->notes->len; note++)
            put_paragraph(style, table->notes->pdata[note], FAINT, stream);
    }
    return true;
}

const OutputFormat text_output = {"text", WANT_PEOPLE, write_text};
