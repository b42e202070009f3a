#include "page.h"

#include <stdlib.h>

Page *page_new(char **style, int width)
{
    g_autofree char *refusal = NULL;
    Page *page = g_new(Page, 1);
    *page = (Page){g_array_new(FALSE, FALSE, sizeof(Line)),
                   g_ptr_array_new_with_free_func((GDestroyNotify)hl_text_free),
                   g_string_chunk_new(4096), settings_to_options(style, &refusal), width};
    return page;
}

void page_free(Page *page)
{
    if (!page)
        return;
    hl_options_free(page->style);
    g_string_chunk_free(page->strings);
    g_ptr_array_unref(page->texts);
    g_array_unref(page->lines);
    g_free(page);
}

const char *line_fact(const Line *line, const char *name)
{
    return line && line->origin ? hl_text_fact(line->origin, line->index, name) : NULL;
}

char **line_where(const Line *line)
{
    return line && line->origin ? (char **)hl_text_where(line->origin, line->index) : NULL;
}

void page_add_line(Page *page, const char *text, const char *tone)
{
    g_array_append_vals(page->lines, &(Line){text, tone}, 1);
}

/* Lines end at spaces only, since the screen can scroll to the end of a long name. */
void page_add_paragraph(Page *page, const char *text, const char *tone)
{
    g_autofree char *printable = hl_printable(text, page->style);
    const char *start = printable;
    do {
        const char *end = start + strlen(start);
        if (end - start > page->width)
            end = memrchr(start, ' ', (size_t)page->width + 1) ?: strchrnul(start, ' ');
        page_add_line(page, g_string_chunk_insert_len(page->strings, start, end - start), tone);
        start = end + strspn(end, " ");
    } while (*start);
}

static void add_gap(Page *page)
{
    if (page->lines->len > 0 && *page_line(page, page->lines->len - 1)->text)
        page_add_line(page, "", "plain");
}

/* A branch is told from others of its function by the line that it hangs from. */
static const char *identify(Page *page, const Line *line, const char *parent)
{
    static const char *const facts[] = {"function", "address", "target", "time", "state", "depth"};
    g_autofree char *where = g_strjoinv("\n", line_where(line));
    g_autoptr(GString) about = g_string_new(where);
    for (size_t i = 0; i < G_N_ELEMENTS(facts); i++)
        if (line_fact(line, facts[i]))
            g_string_append_printf(about, "\n%s=%s", facts[i], line_fact(line, facts[i]));
    if (about->len == 0)
        return NULL;
    g_string_append_printf(about, "\n%s %s %s", line_fact(line, "part"),
                           line_fact(line, "depth") ? line_fact(line, "event") : "", parent);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_MD5, about->str, -1);
    return g_string_chunk_insert(page->strings, digest);
}

static Line line_of(const hl_text *text, size_t index)
{
    Line line = {hl_text_line(text, index), hl_text_fact(text, index, "tone"), text, index};
    line.depth = (int)strtol(line_fact(&line, "depth") ?: "0", NULL, 10);
    return line;
}

static bool is_in(const Line *line, const char *part)
{
    return g_str_equal(line_fact(line, "part"), part);
}

/* The scan ends with the line's own branches, so a whole tree takes its size times its depth. */
static void find_lone_branches(Page *page)
{
    Line *lines = (Line *)(void *)page->lines->data;
    for (guint i = 1; i < page->lines->len; i++) {
        if (!lines[i - 1].is_fork)
            continue;
        guint next = i + 1;
        while (next < page->lines->len && lines[next].depth > lines[i].depth)
            next++;
        lines[i].is_alone = next == page->lines->len || lines[next].depth < lines[i].depth;
    }
}

static void add_tables(Page *page, const hl_text *text, const char *title)
{
    g_autoptr(GPtrArray) path = g_ptr_array_new(); /* the identity at each depth so far */
    bool is_first = true;
    for (size_t i = 0; hl_text_line(text, i); i++) {
        Line line = line_of(text, i);
        if (is_in(&line, "summary") || (is_first && !*line.text))
            continue;
        if (is_first)
            add_gap(page);
        if (is_first && title)
            page_add_paragraph(page, title, "title");
        is_first = false;
        if (title && is_in(&line, "holding") && g_str_equal(line.tone, "title"))
            continue;
        g_ptr_array_set_size(path, line.depth);
        line.identity = identify(page, &line, line.depth ? path->pdata[line.depth - 1] : "");
        line.is_fork = line_of(text, i + 1).depth > line.depth;
        g_ptr_array_add(path, (char *)line.identity);
        g_array_append_val(page->lines, line);
    }
}

static void add_summary(Page *page, const hl_text *text)
{
    for (size_t i = 0; g_strcmp0(hl_text_fact(text, i, "part"), "summary") == 0; i++) {
        Line line = line_of(text, i);
        g_array_append_val(page->lines, line);
    }
}

static void add_warnings(Page *page, const GArray *questions)
{
    g_autoptr(GHashTable) given = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < questions->len; i++) {
        const hl_result *result = g_array_index(questions, Question, i).result;
        const char *warning;
        for (size_t k = 0; result && (warning = hl_result_warning(result, k)); k++) {
            if (g_hash_table_size(given) == 0)
                add_gap(page);
            if (g_hash_table_add(given, (char *)warning))
                page_add_paragraph(page, warning, "bad");
        }
    }
    page->warnings = g_hash_table_size(given);
}

void page_add_answers(Page *page, const GArray *questions, bool with_summary)
{
    for (guint i = 0; i < questions->len; i++) {
        const Question *question = &g_array_index(questions, Question, i);
        if (question->result)
            g_ptr_array_add(page->texts, hl_result_text(question->result, page->style));
    }
    if (with_summary && page->texts->len > 0)
        add_summary(page, page->texts->pdata[0]);
    for (guint i = 0, answered = 0; i < questions->len; i++) {
        const Question *question = &g_array_index(questions, Question, i);
        if (question->result) {
            add_tables(page, page->texts->pdata[answered++], question->title);
        } else if (question->failure) {
            add_gap(page);
            page_add_paragraph(page, question->failure, "bad");
        }
    }
    find_lone_branches(page);
    add_warnings(page, questions);
}
