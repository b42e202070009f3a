#include "screen.h"

enum { CONTEXT = 2 }; /* lines that stay in view beyond the cursor */

Screen *screen_new(const ScreenKind *kind, char *title)
{
    Screen *screen = g_new(Screen, 1);
    *screen =
        (Screen){kind, title, .shown = g_array_new(FALSE, FALSE, sizeof(guint)), .open_depth = 1,
                 .toggled = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    return screen;
}

void screen_free(Screen *screen)
{
    screen_forget(screen);
    g_free(screen->chosen);
    g_hash_table_unref(screen->toggled);
    g_array_unref(screen->shown);
    g_free(screen->target);
    g_strfreev(screen->text);
    g_strfreev(screen->settings);
    g_free(screen->title);
    g_free(screen);
}

const Line *screen_line(const Screen *screen, int at)
{
    return at >= 0 && at < screen_length(screen)
               ? page_line(screen->page, g_array_index(screen->shown, guint, at))
               : NULL;
}

static guint cursor_line(const Screen *screen)
{
    return screen_current(screen) ? g_array_index(screen->shown, guint, screen->cursor) : 0;
}

/* Strips and episodes come first in the overview, but most questions start from a row. */
static guint first_row(const Page *page)
{
    for (guint i = 0; i < page->lines->len; i++)
        if (page_line(page, i)->identity &&
            g_strcmp0(line_fact(page_line(page, i), "part"), "activity") != 0)
            return i;
    return 0;
}

/* A cursor that was never moved stays at the top, wherever its row goes. */
static void drop_page(Screen *screen)
{
    if (screen_current(screen)) {
        g_clear_pointer(&screen->chosen, g_free);
        if (cursor_line(screen) != first_row(screen->page))
            screen->chosen = g_strdup(screen_current(screen)->identity ?: "");
    }
    g_array_set_size(screen->shown, 0);
    g_clear_pointer(&screen->page, page_free);
}

void screen_forget(Screen *screen)
{
    drop_page(screen);
    g_clear_pointer(&screen->answers, g_array_unref);
    screen->revision++;
}

/* A branch without rivals says nothing new, so it is open until the tree divides. */
bool screen_is_open(const Screen *screen, const Line *line)
{
    return (line->depth < screen->open_depth || line->is_alone) !=
           g_hash_table_contains(screen->toggled, line->identity);
}

GArray *screen_unfolded(const Screen *screen, const Page *page)
{
    GArray *shown = g_array_new(FALSE, FALSE, sizeof(guint));
    int deepest = INT_MAX;
    for (guint i = 0; i < page->lines->len; i++) {
        const Line *line = page_line(page, i);
        if (line->depth > deepest)
            continue;
        deepest = line->is_fork && !screen_is_open(screen, line) ? line->depth : INT_MAX;
        g_array_append_val(shown, i);
    }
    return shown;
}

/* The cursor goes to that line of the page, or to the closed branch that hides it. */
static void refold(Screen *screen, guint line)
{
    g_array_unref(screen->shown);
    screen->shown = screen_unfolded(screen, screen->page);
    screen->cursor = 0;
    while (screen->cursor + 1 < screen_length(screen) &&
           g_array_index(screen->shown, guint, screen->cursor + 1) <= line)
        screen->cursor++;
}

static void flip(Screen *screen, const Line *line)
{
    if (!g_hash_table_remove(screen->toggled, line->identity))
        g_hash_table_add(screen->toggled, g_strdup(line->identity));
}

void screen_toggle(Screen *screen, const Line *line)
{
    flip(screen, line);
    refold(screen, cursor_line(screen));
}

void screen_open_to(Screen *screen, int depth)
{
    screen->open_depth = depth;
    g_hash_table_remove_all(screen->toggled);
    refold(screen, cursor_line(screen));
}

void screen_go_to(Screen *screen, guint line)
{
    int depth = page_line(screen->page, line)->depth;
    for (guint i = line; depth > 0 && i-- > 0;) {
        const Line *above = page_line(screen->page, i);
        if (above->depth < depth && !screen_is_open(screen, above))
            flip(screen, above);
        depth = MIN(depth, above->depth);
    }
    refold(screen, line);
}

void screen_set_page(Screen *screen, Page *page)
{
    int cursor = screen->cursor, row = screen->cursor - screen->top;
    drop_page(screen);
    screen->page = page;
    guint line = 0;
    while (screen->chosen && line < page->lines->len &&
           g_strcmp0(page_line(page, line)->identity, screen->chosen) != 0)
        line++;
    bool is_found = screen->chosen && line < page->lines->len;
    refold(screen, is_found ? line : first_row(page));
    if (screen->chosen && !*screen->chosen)
        screen->cursor = MAX(MIN(cursor, screen_length(screen) - 1), 0);
    else if (!is_found)
        screen->top = 0;
    else if (screen->top > 0)
        screen->top = screen->cursor - row;
    if (screen->kind->arrive)
        screen->kind->arrive(screen);
}

void screen_step(Screen *screen, int direction, int reach)
{
    int at = screen->cursor + direction;
    while (screen_line(screen, at) && !screen_line(screen, at)->identity)
        at += direction;
    if (!screen_line(screen, at) || ABS(at - screen->cursor) > reach)
        at = screen->cursor + direction;
    if (screen_line(screen, at))
        screen->cursor = at;
}

void screen_scroll(Screen *screen, int lines)
{
    screen->top += lines;
    screen->cursor = MAX(MIN(screen->cursor + lines, screen_length(screen) - 1), 0);
}

void screen_keep_in_view(Screen *screen, int rows)
{
    int context = rows > 4 * CONTEXT ? CONTEXT : 0;
    /* After a jump, the lines on both sides matter. */
    if (screen->cursor < screen->top - rows / 2 || screen->cursor > screen->top + rows + CONTEXT)
        screen->top = screen->cursor - rows / 2;
    screen->top =
        MIN(MAX(screen->top, screen->cursor + context + 1 - rows), screen->cursor - context);
    screen->top = MAX(MIN(screen->top, screen_length(screen) - rows), 0);
}

/* A name that its column has shortened can still be found. */
static bool has_text(const Line *line, const char *text)
{
    return strcasestr(line->text, text) || strcasestr(line_fact(line, "function") ?: "", text);
}

bool screen_search(Screen *screen, const char *text, int direction)
{
    guint count = screen->page->lines->len, line = cursor_line(screen);
    for (guint tried = 0; tried < count; tried++) {
        line = (line + count + (guint)direction) % count;
        if (has_text(page_line(screen->page, line), text)) {
            screen_go_to(screen, line);
            return true;
        }
    }
    return false;
}
