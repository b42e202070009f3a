/* A function's stalls, source and instructions, as hotlock-annotate has them. */
#include "browser.h"
#include "screens.h"

void code_ask(GArray *questions, const char *title, char **settings)
{
    settings_add(questions_add(questions, title, settings), "view", "annotate");
}

/* Of a function without code or samples of its own, the callers may still be known. */
static void ask(const Screen *screen, GArray *questions)
{
    code_ask(questions, NULL, screen->settings);
    tree_ask(questions, screen->settings, "callers");
    g_array_index(questions, Question, questions->len - 1).is_fallback = true;
}

/* The first at or after the cursor, since each event has a listing of its own. */
static bool go_to_address(Screen *screen, const char *address)
{
    for (int i = 0; i < screen_length(screen); i++) {
        int at = (screen->cursor + i) % screen_length(screen);
        if (g_strcmp0(line_fact(screen_line(screen, at), "address"), address) == 0) {
            screen->cursor = at;
            return true;
        }
    }
    return false;
}

static void show_cold_code(Screen *screen, bool is_shown)
{
    settings_set(&screen->settings, "full", is_shown ? "true" : "false");
    screen_forget(screen);
}

void code_arrive(Screen *screen)
{
    g_autofree char *target = g_steal_pointer(&screen->target);
    if (target)
        go_to_address(screen, target);
}

static void jump(Screen *screen, const char *address)
{
    if (go_to_address(screen, address))
        return;
    screen->target = g_strdup(address);
    show_cold_code(screen, true);
}

static double blame_at(const Screen *screen, int at)
{
    return g_ascii_strtod(line_fact(screen_line(screen, at), "blamed") ?: "0", NULL);
}

static int compare_blame(const void *left, const void *right, void *screen)
{
    double a = blame_at(screen, *(const int *)left), b = blame_at(screen, *(const int *)right);
    return (a < b) - (a > b);
}

/* A direction of zero goes to the hottest, and so does any from a line without blame. */
static void step_by_blame(Screen *screen, int direction)
{
    g_autoptr(GArray) hot = g_array_new(FALSE, FALSE, sizeof(int));
    for (int at = 0; at < screen_length(screen); at++)
        if (blame_at(screen, at) > 0)
            g_array_append_val(hot, at);
    g_array_sort_with_data(hot, compare_blame, screen);
    guint next = 0;
    for (guint rank = 0; direction && rank < hot->len; rank++)
        if (g_array_index(hot, int, rank) == screen->cursor)
            next = (rank + hot->len + (guint)direction) % hot->len;
    if (hot->len > 0)
        screen->cursor = g_array_index(hot, int, next);
}

static bool follow(Browser *browser, Screen *screen)
{
    const Line *line = screen_current(screen);
    if (line_fact(line, "target"))
        jump(screen, line_fact(line, "target"));
    else if (line_fact(line, "callee"))
        browser_push(browser, code_screen(line_fact(line, "callee"), screen->settings));
    else if (line_fact(line, "address"))
        browser_say(browser, "This instruction is no jump or call");
    else
        return false;
    return true;
}

static void toggle_source(Screen *screen)
{
    bool is_hidden = g_strcmp0(settings_get(screen->settings, "no-source"), "true") == 0;
    settings_set(&screen->settings, "no-source", is_hidden ? NULL : "true");
    screen_forget(screen);
}

bool code_act(Browser *browser, Screen *screen, Action action)
{
    switch (action) {
    case ACTION_ENTER:
        return follow(browser, screen);
    case ACTION_HOTTEST:
    case ACTION_NEXT:
    case ACTION_PREVIOUS:
        step_by_blame(screen, action == ACTION_NEXT ? 1 : action == ACTION_PREVIOUS ? -1 : 0);
        return true;
    case ACTION_EXPAND_ALL:
    case ACTION_COLLAPSE_ALL:
        show_cold_code(screen, action == ACTION_EXPAND_ALL);
        return true;
    case ACTION_SOURCE:
        toggle_source(screen);
        return true;
    default:
        return false;
    }
}

Screen *code_screen(const char *function, char **settings)
{
    static const ScreenKind kind = {
        "Enter follow  H Tab hot ones  E all code  < > calls  ? help  q back", ask, code_arrive,
        code_act};
    Screen *screen = screen_new(&kind, g_strdup(function ?: "Hottest code"));
    screen->settings = g_strdupv(settings);
    settings_set(&screen->settings, "function", function);
    return screen;
}
