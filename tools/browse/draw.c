/* The rows of the terminal: where the user is, the screen's lines, and a last row that speaks. */
#include "browser.h"

char *browser_trail(const Browser *browser)
{
    GString *trail = g_string_new(NULL);
    for (guint i = 0; i < browser->screens->len; i++)
        g_string_append_printf(trail, "%s%s", i ? " > " : "",
                               ((const Screen *)browser->screens->pdata[i])->title);
    return g_string_free(trail, FALSE);
}

char *browser_scope(const Browser *browser)
{
    const Screen *screen = browser_screen(browser);
    g_autofree char *filters = filters_describe(browser->filters);
    GString *scope = g_string_new(filters);
    for (char **setting = screen->settings; setting && *setting; setting++) {
        bool is_condition = g_str_has_prefix(*setting, "where=");
        g_autofree char *phrase = g_strdup(*setting + (is_condition ? strlen("where=") : 0));
        if (!is_condition && !g_str_has_prefix(phrase, "event="))
            continue;
        *strchr(phrase, '=') = ' ';
        if (!strstr(filters, phrase))
            g_string_append_printf(scope, "%s%s%s", scope->len ? ", " : "", phrase,
                                   g_str_has_suffix(phrase, " ") ? "unknown" : "");
    }
    return g_string_free(scope->len ? g_string_prepend(scope, "Only ") : scope, FALSE);
}

static int header_rows(const Browser *browser)
{
    g_autofree char *scope = browser_scope(browser);
    return *scope ? 2 : 1;
}

int browser_body_rows(const Browser *browser)
{
    return MAX(display_rows() - header_rows(browser) - 1, 1);
}

/* What does not fit of `left` is scrolled away, since the end of a trail or a prompt matters most.
 */
static int put_bar(const Browser *browser, int y, const char *left, const char *right,
                   const char *tone)
{
    g_autofree char *start = hl_printable(left, browser->charset);
    g_autofree char *end = hl_printable(right, browser->charset);
    int spare = display_columns() - display_width(start) - display_width(end) - 1;
    g_autofree char *text = g_strdup_printf("%s%*s%s", start, MAX(spare, 0) + 1, "", end);
    display_put(&browser->display, y,
                (Row){spare < 0 ? ".." : NULL, text, spare < 0 ? 2 - spare : 0, tone});
    return display_width(start);
}

static void put_text(const Browser *browser, int y, const char *text, const char *tone)
{
    g_autofree char *printable = hl_printable(text, browser->charset);
    display_put(&browser->display, y, (Row){.text = printable, .tone = tone});
}

static void draw_header(const Browser *browser, const Screen *screen)
{
    static const char *const live_states[] = {[LIVE_RECORDING] = "live: f freezes",
                                              [LIVE_FROZEN] = "frozen: f goes on",
                                              [LIVE_ENDED] = "ended"};
    g_autofree char *trail = browser_trail(browser), *scope = browser_scope(browser);
    g_autoptr(GString) state = g_string_new(NULL);
    guint warnings = screen->page ? screen->page->warnings : 0;
    if (warnings)
        g_string_printf(state, " %u warning%s at the end ", warnings, warnings > 1 ? "s" : "");
    if (browser->live)
        g_string_append_printf(state, " [%s]", live_states[live_state(browser->live)]);
    put_bar(browser, 0, trail, state->str, "bar");
    if (*scope)
        put_text(browser, 1, scope, "title");
}

/* The heading of a table whose start has scrolled away, or NULL. */
static const Line *heading_above(const Screen *screen)
{
    const Line *top = screen_line(screen, screen->top),
               *next = screen_line(screen, screen->top + 1);
    if (!top || !*top->text || !next || !*next->text || screen->cursor == screen->top)
        return NULL;
    for (int at = screen->top; screen_line(screen, at) && *screen_line(screen, at)->text; at--)
        if (g_str_equal(screen_line(screen, at)->tone, "heading"))
            return screen_line(screen, at);
    return NULL;
}

static void draw_lines(const Browser *browser, Screen *screen)
{
    int first = header_rows(browser), rows = browser_body_rows(browser);
    screen_keep_in_view(screen, rows);
    for (int row = 0; row < rows && screen_line(screen, screen->top + row); row++) {
        const Line *line =
            (row == 0 ? heading_above(screen) : NULL) ?: screen_line(screen, screen->top + row);
        bool is_chosen = screen->top + row == screen->cursor;
        /* The mark is for terminals that cannot reverse a line. */
        char gutter[] = {is_chosen ? '>' : ' ',
                         line->is_fork && !screen_is_open(screen, line) ? '+' : ' ', '\0'};
        display_put(&browser->display, first + row,
                    (Row){gutter, line->text, screen->left, line->tone, is_chosen});
    }
}

/* The name of the chosen line's function, if its row does not show it whole. Else NULL. */
static char *hidden_name(const Browser *browser, const Screen *screen)
{
    const Line *line = screen_current(screen);
    const char *function = line_fact(line, "function");
    g_autofree char *name = function ? hl_printable(function, browser->charset) : NULL;
    const char *at = name && *line_where(line) ? strstr(line->text, name) : NULL;
    if (name && line_fact(line, "depth") && display_width(line->text) + GUTTER <= display_columns())
        at = strstr(line->text, name);
    return name && !at && !line_fact(line, "target") ? g_steal_pointer(&name) : NULL;
}

/* Returns the column of the cursor, or -1. */
static int draw_last_row(const Browser *browser, const Screen *screen)
{
    int y = display_rows() - 1;
    if (browser->prompt.label) {
        g_autofree char *line =
            g_strconcat(browser->prompt.label, browser->prompt.typed->str, NULL);
        return put_bar(browser, y, line, "", "plain");
    }
    g_autofree char *text = browser->message ? g_strdup(browser->message)
                            : screen->page   ? hidden_name(browser, screen)
                            : worker_is_busy(browser->reader.worker)
                                ? worker_progress(browser->reader.worker)
                                : g_strdup("Recording the first few seconds");
    put_text(browser, y, text ?: screen->kind->hints, "bar");
    return -1;
}

void browser_draw(Browser *browser)
{
    Screen *screen = browser_screen(browser);
    display_begin();
    draw_header(browser, screen);
    if (screen->page)
        draw_lines(browser, screen);
    display_finish(draw_last_row(browser, screen));
}
