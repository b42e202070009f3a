/* A lock with its holders and waiters, and a holder with what it did meanwhile. */
#include "screens.h"

static void add_table(GArray *questions, const char *title, const char *keys, char **settings)
{
    char ***own = questions_add(questions, title, settings);
    settings_set(own, "by", keys);
    settings_set(own, "limit", "10");
}

static void ask_about_lock(const Screen *screen, GArray *questions)
{
    add_table(questions, "Holders", "holder", screen->settings);
    add_table(questions, "Waiters: the functions that asked for the lock", "caller",
              screen->settings);
    add_table(questions, "The lock as a whole", "lock", screen->settings);
}

Screen *lock_screen(const char *lock, char **settings)
{
    static const ScreenKind kind = {
        "Enter open  a code  < > calls  l only this lock  ? help  q back", ask_about_lock};
    Screen *screen = screen_new(&kind, g_strdup(lock));
    screen->settings = g_strdupv(settings);
    settings_set(&screen->settings, "event", NULL);
    return screen;
}

static void ask_about_holder(const Screen *screen, GArray *questions)
{
    g_auto(GStrv) settings = g_strdupv(screen->settings);
    settings_set(&settings, "function", NULL);
    add_table(questions, "Where the holder was, and in which state", "reason,symbol", settings);
    code_ask(questions, "The code that it ran most while it held the lock", settings);
}

Screen *holder_screen(const char *holder, char **settings)
{
    static const ScreenKind kind = {"Enter open  > callees  H hottest  E all code  ? help  q back",
                                    ask_about_holder, code_arrive, code_act};
    Screen *screen = screen_new(&kind, g_strconcat("held by ", holder, NULL));
    screen->settings = g_strdupv(settings);
    settings_set(&screen->settings, "function", holder);
    return screen;
}
