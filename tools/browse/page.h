/* The answers to a screen's questions as lines, laid out for one width. */
#pragma once

#include "worker.h"

typedef struct {
    const char *text;
    const char *tone;
    const hl_text *origin; /* NULL for a line that the browser has added */
    size_t index;          /* there */
    /* The same for the same row in a later answer; NULL if the line is about nothing. */
    const char *identity;
    int depth;     /* in a tree, else zero */
    bool is_fork;  /* the next line is a branch of this one */
    bool is_alone; /* no other branch leaves from where this one does */
} Line;

typedef struct {
    GArray *lines;
    GPtrArray *texts;
    GStringChunk *strings;
    hl_options *style;
    int width;
    guint warnings; /* how many it ends with */
} Page;

/* `style` has the settings that hl_result_text() takes. Paragraphs are `width` columns at most. */
Page *page_new(char **style, int width);
void page_free(Page *page);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Page, page_free)

/* A printable line that lasts as long as the page. */
void page_add_line(Page *page, const char *text, const char *tone);

/* Any text, which is escaped and broken into lines. */
void page_add_paragraph(Page *page, const char *text, const char *tone);

/* The summary of the first answer if it is wanted, the tables of all, and their warnings once. */
void page_add_answers(Page *page, const GArray *questions, bool with_summary);

static inline const Line *page_line(const Page *page, guint index)
{
    return &g_array_index(page->lines, Line, index);
}

/* These accept NULL for the line. */
const char *line_fact(const Line *line, const char *name);
char **line_where(const Line *line);

/* The value of a key in the line's row, or NULL. */
static inline const char *line_key(const Line *line, const char *key)
{
    return g_environ_getenv(line_where(line), key);
}
