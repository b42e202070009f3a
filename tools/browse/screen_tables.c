/* The screens that are only read: the overview, tables by keys, and the help. */
#include "screens.h"

/* A screen scrolls, so it can have more than a printed table. --limit replaces it. */
#define MOST_ROWS "1000"

static void ask_for_overview(const Screen *screen, GArray *questions)
{
    questions_add(questions, NULL, screen->settings);
}

Screen *overview_screen(void)
{
    static const ScreenKind kind = {
        "Enter open  a code  < > calls  / search  t l T filter  ? help  q quit", ask_for_overview};
    Screen *screen = screen_new(&kind, g_strdup("Overview"));
    screen->has_summary = true;
    return screen;
}

static void ask_for_table(const Screen *screen, GArray *questions)
{
    settings_add(questions_add(questions, NULL, screen->settings), "limit", MOST_ROWS);
}

Screen *table_screen(char *title, const char *keys, char **settings)
{
    static const ScreenKind kind = {
        "Enter open  a code  < > calls  / search  Tab event  ? help  q back", ask_for_table};
    Screen *screen = screen_new(&kind, title);
    screen->settings = g_strdupv(settings);
    settings_set(&screen->settings, "by", keys);
    return screen;
}

Screen *help_screen(void)
{
    static const ScreenKind kind = {"Space more  q back"};
    Screen *screen = screen_new(&kind, g_strdup("Keys"));
    screen->text = actions_help();
    return screen;
}
