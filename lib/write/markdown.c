#include "write/cells.h"
#include "write/text.h"

/* An underscore inside a word means nothing to Markdown, and names are full of them. */
static bool is_markup(const char *text, const char *at)
{
    if (*at == '_')
        return at == text || !g_ascii_isalnum(at[-1]) || !g_ascii_isalnum(at[1]);
    return strchr("\\`*[]|~$", *at) ||
           (at == text && strchr("#+-=", *at) && !g_ascii_isdigit(at[1]));
}

static void put_escaped(const char *text, FILE *stream)
{
    g_autofree char *printable = text_printable(text);
    for (const char *at = printable; *at; at++) {
        if (strchr("<>&", *at))
            fputs(*at == '<' ? "&lt;" : *at == '>' ? "&gt;" : "&amp;", stream);
        else
            fprintf(stream, "%s%c", is_markup(printable, at) ? "\\" : "", *at);
    }
}

static void put_cell(const char *text, FILE *stream)
{
    fputc(' ', stream);
    put_escaped(text, stream);
    fputs(" |", stream);
}

static void write_grid(const Table *table, FILE *stream)
{
    g_autoptr(GArray) shown = g_array_new(FALSE, FALSE, sizeof(size_t));
    for (size_t column = 0; column < table_column_count(table); column++)
        if (column_is_for_people(table, column))
            g_array_append_val(shown, column);
    const size_t *columns = (const size_t *)shown->data;
    fputc('|', stream);
    for (guint i = 0; i < shown->len; i++)
        put_cell(table_column(table, columns[i])->heading, stream);
    fputs("\n|", stream);
    for (guint i = 0; i < shown->len; i++)
        fputs(table_column(table, columns[i])->type == COLUMN_TEXT ? " --- |" : " ---: |", stream);
    for (size_t row = 0; row < table_row_count(table); row++) {
        const char *remark = table_style(table, row)->remark;
        fputs("\n|", stream);
        for (guint i = 0; i < shown->len; i++) {
            g_autofree char *text = cell_for_people(table, row, columns[i]);
            put_cell(remark && i == 0 ? remark : text, stream);
        }
    }
    fputc('\n', stream);
}

/* Trees and listings need their alignment. No text can close an indented block of code. */
static void write_block(const Table *table, const Style *style, FILE *stream)
{
    g_autoptr(GArray) lines = text_lines_new();
    text_add_rows(lines, table, &(Style){.width = style->width, .unicode = true});
    for (guint i = 0; i < lines->len; i++)
        fprintf(stream, "    %s\n", g_array_index(lines, TextLine, i).text);
}

static void write_table(const Table *table, const Style *style, FILE *stream)
{
    if (table->title) {
        fputs("\n### ", stream);
        put_escaped(table->title, stream);
        fputc('\n', stream);
    }
    if (table_row_count(table) > 0)
        fputc('\n', stream);
    if (table->layout != LAYOUT_COLUMNS)
        write_block(table, style, stream);
    else if (table_row_count(table) > 0)
        write_grid(table, stream);
    for (guint i = 0; i < table->notes->len; i++) {
        fputc('\n', stream);
        put_escaped(table->notes->pdata[i], stream);
        fputc('\n', stream);
    }
}

static bool write_markdown(const Result *result, const Style *style, FILE *stream,
                           G_GNUC_UNUSED GError **error)
{
    for (guint i = 0; i < result->summary->len; i++) {
        fputs("- ", stream);
        put_escaped(result->summary->pdata[i], stream);
        fputc('\n', stream);
    }
    for (size_t i = 0; i < result->tables->len; i++)
        if (result_table(result, i)->audience != FOR_MACHINES)
            write_table(result_table(result, i), style, stream);
    return true;
}

const OutputFormat markdown_output = {"markdown", WANT_PEOPLE, write_markdown};
