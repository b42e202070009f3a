/* A table's heading and rows as lines of aligned text. */
#include "write/cells.h"
#include "write/text.h"

enum {
    GAP = 2,
    NARROWEST_TEXT = 12,
    NARROWEST_NAME = 24,
    WIDEST_PADDING = 60, /* where there is no limit, a longer name has a line of its own */
    WIDEST_SCROLLED = 500,
    DEEPEST_GUIDES = 24,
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
    GArray *lines;
    size_t width;  /* SIZE_MAX if there is no limit */
    TextLine next; /* all but the text of the next line */
} Printer;

/* A row's topic goes with its first line. */
static void put_line(Printer *printer, const char *text)
{
    TextLine line = printer->next;
    line.text = g_strchomp(g_strdup(text));
    g_array_append_val(printer->lines, line);
    printer->next.topic = NULL;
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
        printed.texts->pdata[i] = text_adapt(printer->style, printed.texts->pdata[i]);
        printed.width = MAX(printed.width, text_width(printed.texts->pdata[i]));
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
    bool is_name = printer->table->layout != LAYOUT_LISTING &&
                   (!strchr(text + strspn(text, " "), ' ') || strstr(text, "::"));
    g_autofree char *fitted = text_shorten(text, printed->width, is_name);
    int padding = (int)(printed->width - MIN(printed->width, text_width(fitted)));
    g_string_append_printf(line, "%*s%s%*s", printed->is_text ? 0 : padding, "", fitted,
                           (printed->is_text ? padding : 0) + GAP, "");
}

/* Ends `line`, which is `indent` wide, with the name. What the page cannot hold goes on below. */
static void put_long_name(Printer *printer, GString *line, size_t indent, const char *name)
{
    g_autoptr(GPtrArray) parts =
        text_wrap(name, MAX(printer->width - MIN(indent, printer->width), NARROWEST_TEXT));
    for (guint i = 0; i < parts->len; i++) {
        put_line(printer, g_string_append(line, parts->pdata[i])->str);
        g_string_printf(line, "%*s", (int)indent, "");
    }
}

static void put_cells(Printer *printer, const TextColumn *columns, size_t count, size_t at)
{
    g_autoptr(GString) line = g_string_new(NULL);
    bool is_optional = at == 0;
    for (size_t i = 0, indent = 0; i < count; indent += columns[i++].width + GAP) {
        const char *text = columns[i].texts->pdata[at];
        if ((columns[i].is_naming || printer->width == SIZE_MAX) &&
            text_width(text) > columns[i].width) {
            put_long_name(printer, line, indent, text);
            g_string_printf(line, "%*s", (int)(indent + columns[i].width + GAP), "");
            is_optional = true;
        } else {
            append_padded(line, printer, &columns[i], text);
        }
    }
    if (!is_optional || line->str[strspn(line->str, " ")])
        put_line(printer, line->str);
}

/* Such a remark is a sentence, to be shown whole and once. The others are headings or source. */
static bool is_about_row(const Printer *printer, const RowStyle *style)
{
    return printer->table->layout == LAYOUT_COLUMNS && style->depth > 0;
}

static void put_remark(Printer *printer, const TextColumn *columns, size_t count,
                       const RowStyle *style)
{
    int indent = 0;
    for (size_t i = 0; i < count && columns[i].index < style->depth; i++)
        indent += (int)columns[i].width + GAP;
    g_autofree char *text = text_adapt(printer->style, text_printable(style->remark));
    if (is_about_row(printer, style)) {
        g_autoptr(GString) margin = g_string_new(NULL);
        g_string_printf(margin, "%*s", indent, "");
        put_long_name(printer, margin, (size_t)indent, text);
        return;
    }
    g_autofree char *line = g_strdup_printf("%*s%s", indent, "", text);
    g_autofree char *fitted =
        text_shorten(line, printer->style->scrolls ? SIZE_MAX : printer->width, false);
    if (printer->table->layout == LAYOUT_LISTING && style->tone == TONE_PLAIN)
        printer->next.tone = TONE_SOURCE;
    put_line(printer, fitted);
}

static void put_panel(Printer *printer, const TextColumn *columns, size_t count, bool is_first)
{
    const Table *table = printer->table;
    printer->next = (TextLine){.table = table, .tone = TONE_HEADING};
    put_cells(printer, columns, count, 0);
    for (size_t row = 0; row < table_row_count(table); row++) {
        const RowStyle *style = table_style(table, row);
        printer->next = (TextLine){.table = table, style->tone, &style->topic};
        if (!style->remark)
            put_cells(printer, columns, count, row + 1);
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
static void put_panels(Printer *printer, TextColumn *columns, size_t count)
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
        printer->next = (TextLine){0};
        if (first)
            put_line(printer, "");
        squeeze(panel, held, printer->width);
        put_panel(printer, panel, held, !first);
    }
}

/* Where lines may be of any length, one long name must still not push the next column far away. */
static size_t allowed_width(const Printer *printer, const TextColumn *printed, bool is_last)
{
    if (printer->style->scrolls)
        return MIN(printed->width, is_last ? WIDEST_SCROLLED : printer->width / 2);
    if (printer->width != SIZE_MAX)
        return MIN(printed->width, printer->width);
    size_t widest = 0;
    for (guint i = 0; i < printed->texts->len; i++) {
        size_t width = text_width(printed->texts->pdata[i]);
        widest = width > WIDEST_PADDING ? widest : MAX(widest, width);
    }
    return widest;
}

void text_add_rows(GArray *lines, const Table *table, const Style *style)
{
    Printer printer = {table, style, lines, style_width(style)};
    g_autoptr(GArray) list = g_array_new(FALSE, FALSE, sizeof(TextColumn));
    g_array_set_clear_func(list, text_column_clear);
    for (size_t column = 0; column < table_column_count(table); column++) {
        if (!column_is_for_people(table, column))
            continue;
        TextColumn printed = text_column_new(&printer, column);
        g_array_append_val(list, printed);
    }
    TextColumn *columns = (TextColumn *)list->data;
    for (guint i = 0; i < list->len; i++)
        columns[i].width = allowed_width(&printer, &columns[i], i + 1 == list->len);
    if (list->len == 0 || style->scrolls)
        put_panel(&printer, columns, list->len, true);
    else
        put_panels(&printer, columns, list->len);
}
