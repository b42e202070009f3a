/* A result as lines of text, and those lines on a stream. */
#include "write/text.h"

#include "base/text.h"

static const char *const tone_codes[] = {
    [TONE_FAINT] = "\033[2m",   [TONE_HOT] = "\033[1;31m", [TONE_GOOD] = "\033[32m",
    [TONE_BAD] = "\033[31m",    [TONE_TITLE] = "\033[1m",  [TONE_HEADING] = "\033[2m",
    [TONE_SOURCE] = "\033[36m",
};

static void line_clear(void *line)
{
    g_free(((TextLine *)line)->text);
}

GArray *text_lines_new(void)
{
    GArray *lines = g_array_new(FALSE, FALSE, sizeof(TextLine));
    g_array_set_clear_func(lines, line_clear);
    return lines;
}

void text_add_paragraph(GArray *lines, const char *text, TextLine like, const Style *style)
{
    g_autofree char *adapted = text_adapt(style, text_printable(text));
    g_autoptr(GPtrArray) parts = text_wrap(adapted, style_width(style));
    for (guint i = 0; i < parts->len; i++, like.topic = NULL) {
        like.text = g_strchomp(g_strdup(parts->pdata[i]));
        g_array_append_val(lines, like);
    }
}

static void add_table(GArray *lines, const Table *table, const Style *style)
{
    if (lines->len > 0)
        text_add_paragraph(lines, "", (TextLine){.table = table}, style);
    if (table->title)
        text_add_paragraph(lines, table->title, (TextLine){.table = table, TONE_TITLE}, style);
    text_add_rows(lines, table, style);
    for (guint i = 0; i < table->notes->len; i++) {
        TextLine note = {.table = table, TONE_FAINT, &g_array_index(table->note_topics, Topic, i)};
        text_add_paragraph(lines, table->notes->pdata[i], note, style);
    }
}

GArray *text_of_result(const Result *result, const Style *style)
{
    GArray *lines = text_lines_new();
    for (guint i = 0; i < result->summary->len; i++)
        text_add_paragraph(lines, result->summary->pdata[i], (TextLine){0}, style);
    for (size_t i = 0; i < result->tables->len; i++)
        if (result_table(result, i)->audience != FOR_MACHINES)
            add_table(lines, result_table(result, i), style);
    return lines;
}

static bool write_text(const Result *result, const Style *style, FILE *stream,
                       G_GNUC_UNUSED GError **error)
{
    g_autoptr(GArray) lines = text_of_result(result, style);
    for (guint i = 0; i < lines->len; i++) {
        const TextLine *line = &g_array_index(lines, TextLine, i);
        const char *code = style->color ? tone_codes[line->tone] : NULL;
        fprintf(stream, "%s%s%s\n", code ?: "", line->text, code ? "\033[0m" : "");
    }
    return true;
}

const OutputFormat text_output = {"text", WANT_PEOPLE, write_text};
