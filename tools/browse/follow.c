/* Where a line leads: the screen that Enter and its kin open for it. */
#include "browser.h"
#include "screens.h"

/* The samples and the event that a screen is about, without the way in which it shows them. */
static char **scope_of(const Screen *screen)
{
    char **scope = NULL;
    for (char **setting = screen->settings; setting && *setting; setting++)
        if (g_str_has_prefix(*setting, "where=") || g_str_has_prefix(*setting, "event="))
            settings_overlay(&scope, (char *[]){*setting, NULL});
    return scope;
}

/*
 * The same for a line. A function's screens find it by name, wherever in a stack it is, so the keys
 * that only say where in the code a sample fell are left out for them.
 */
static char **scope_of_line(const Screen *screen, const Line *line, bool is_for_function)
{
    static const char *const of_code[] = {"symbol", "image", "stall", "field", "cause", NULL};
    char **scope = scope_of(screen);
    for (char **condition = line_where(line); condition && *condition; condition++) {
        g_autofree char *key = g_strndup(*condition, strcspn(*condition, "="));
        g_autofree char *setting = g_strconcat("where=", *condition, NULL);
        if (!is_for_function || !g_strv_contains(of_code, key))
            settings_overlay(&scope, (char *[]){setting, NULL});
    }
    /* The empty name of a text's only event chooses nothing. */
    if (line_fact(line, "event") && *line_fact(line, "event"))
        settings_set(&scope, "event", line_fact(line, "event"));
    return scope;
}

/* A row without a name stands for itself, and not for the function that its screen is about. */
static const char *function_at(const Screen *screen, const Line *line)
{
    bool is_row = line_fact(line, "depth") || (line_where(line) && *line_where(line));
    return is_row ? line_fact(line, "function") : settings_get(screen->settings, "function");
}

static Screen *open_code(const Screen *screen, const Line *line)
{
    const char *function = function_at(screen, line);
    /* A caller's own samples are not those of which it is the caller. */
    g_auto(GStrv) scope =
        line_key(line, "caller") ? scope_of(screen) : scope_of_line(screen, line, function);
    if (g_strcmp0(settings_get(scope, "event"), "wait") == 0)
        settings_set(&scope, "event", NULL);
    Screen *code = code_screen(function, scope);
    code->target = function ? g_strdup(line_fact(line, "target")) : NULL;
    return code;
}

static Screen *open_tree(const Screen *screen, const Line *line, const char *view)
{
    const char *function = function_at(screen, line);
    g_auto(GStrv) scope = scope_of_line(screen, line, function);
    return tree_screen(function, view, scope);
}

static char *name_row(const Line *line)
{
    g_autofree char *conditions = g_strjoinv(", ", line_where(line));
    return g_strdelimit(g_steal_pointer(&conditions), "=", ' ');
}

static Screen *open_row(const Screen *screen, const Line *line)
{
    const char *function = line_fact(line, "function");
    g_auto(GStrv) scope = scope_of_line(screen, line, false);
    if (line_key(line, "holder") && function && !line_key(line, "symbol"))
        return holder_screen(line_key(line, "holder"), scope);
    /* A thread that sleeps runs no instructions: what matters is how it came there. */
    bool is_asleep = g_strcmp0(line_fact(line, "event"), "wait") == 0 ||
                     g_strcmp0(line_key(line, "reason") ?: "running", "running") != 0;
    if (function && (is_asleep || line_key(line, "caller")))
        return open_tree(screen, line, "callers");
    if (function)
        return open_code(screen, line);
    if (line_key(line, "lock") && g_strcmp0(screen->title, line_key(line, "lock")) != 0)
        return lock_screen(line_key(line, "lock"), scope);
    if (line_fact(line, "state"))
        return table_screen(g_strdup("Time"), "time", scope);
    if (line_key(line, "symbol"))
        return open_code(screen, line);
    if (line_where(line) && *line_where(line))
        return table_screen(name_row(line), "image,symbol", scope);
    return NULL;
}

static void pick(Browser *browser, const char *key, const Line *line)
{
    g_autofree char *value = g_strdup(line_fact(line, key) ?: line_key(line, key));
    if (!value || !*value) {
        browser_say(browser, "This line has no %s", key);
        return;
    }
    if (browser_screen(browser)->picked_key)
        browser_pop(browser);
    browser_filter(browser, key, value);
}

static void enter(Browser *browser, const Screen *screen, const Line *line)
{
    if (screen->picked_key || line_fact(line, "time")) {
        pick(browser, screen->picked_key ?: "time", line);
        return;
    }
    Screen *next = open_row(screen, line);
    if (next)
        browser_push(browser, next);
    else
        browser_say(browser, "This line leads nowhere");
}

static void accept_keys(Browser *browser, const char *typed)
{
    g_auto(GStrv) scope = scope_of(browser_screen(browser));
    const char *keys = *typed ? typed : "image,symbol";
    if (browser_allows(browser, "by", keys))
        browser_push(browser, table_screen(g_strconcat("by ", keys, NULL), keys, scope));
}

void browser_find_functions(Browser *browser, const char *text)
{
    g_auto(GStrv) scope = scope_of(browser_screen(browser));
    g_autofree char *pattern = g_strdelimit(g_strconcat("*", text, "*", NULL), ",", '?');
    settings_set(&scope, "symbol", pattern);
    browser_push(browser,
                 table_screen(g_strconcat("functions with ", text, NULL), "image,symbol", scope));
}

bool browser_follow(Browser *browser, Action action)
{
    const Screen *screen = browser_screen(browser);
    const Line *line = screen_current(screen);
    switch (action) {
    case ACTION_ENTER:
        enter(browser, screen, line);
        return true;
    case ACTION_ANNOTATE:
        browser_push(browser, open_code(screen, line));
        return true;
    case ACTION_CALLERS:
    case ACTION_TOGGLE:
        browser_push(browser, open_tree(screen, line, "callers"));
        return true;
    case ACTION_CALLEES:
        browser_push(browser, open_tree(screen, line, "callees"));
        return true;
    case ACTION_EXPAND_ALL:
        browser_push(browser, open_tree(screen, NULL, "callers"));
        browser_screen(browser)->open_depth = INT_MAX;
        return true;
    case ACTION_GROUP:
        browser_prompt(browser, "Keys as in tid,lock, or Enter for all functions: ", accept_keys);
        return true;
    default:
        return false;
    }
}
