/* The callers or the callees of a function, as a tree whose branches open and close. */
#include "screens.h"

void tree_ask(GArray *questions, char **settings, const char *view)
{
    const char *function = settings_get(settings, "function");
    char ***own = questions_add(questions, NULL, settings);
    settings_set(own, "view", view);
    settings_add(own, "depth", "0");
    settings_add(own, "limit", "100");
    if (!settings_get(*own, "percent-limit"))
        settings_add(own, "percent-limit", function ? "0.02" : "0.1");
}

static void ask(const Screen *screen, GArray *questions)
{
    tree_ask(questions, screen->settings, settings_get(screen->settings, "view"));
}

static bool act(G_GNUC_UNUSED Browser *browser, Screen *screen, Action action)
{
    const Line *line = screen_current(screen);
    if (action == ACTION_EXPAND_ALL || action == ACTION_COLLAPSE_ALL)
        screen_open_to(screen, action == ACTION_EXPAND_ALL ? INT_MAX : 0);
    else if (action != ACTION_TOGGLE && action != ACTION_ENTER)
        return false;
    else if (line && line->is_fork)
        screen_toggle(screen, line);
    else
        return action == ACTION_TOGGLE;
    return true;
}

Screen *tree_screen(const char *function, const char *view, char **settings)
{
    static const ScreenKind kind = {
        "Enter open/close  E C all  a code  < > from here  Tab event  ? help  q back", ask,
        .act = act};
    Screen *screen = screen_new(&kind, g_strconcat(view, function ? " of " : NULL, function, NULL));
    screen->settings = g_strdupv(settings);
    settings_set(&screen->settings, "function", function);
    settings_set(&screen->settings, "view", view);
    return screen;
}
