/* What a key does, where the screen has no use of its own for it. */
#include "browser.h"
#include "screens.h"

#include <curses.h>

enum { SIDEWAYS_STEP = 20, LONGEST_TYPED = 400 };

static void type(Browser *browser, int key)
{
    Prompt *prompt = &browser->prompt;
    GString *typed = prompt->typed;
    if (action_of_key(key) == ACTION_ENTER) {
        g_autofree char *text = g_strstrip(g_strdup(typed->str));
        prompt->label = NULL;
        prompt->accept(browser, text);
    } else if (key == ESCAPE) {
        prompt->label = NULL;
    } else if (key == DELETE || key == CONTROL('H') || key == SPECIAL(KEY_BACKSPACE)) {
        const char *last = g_utf8_find_prev_char(typed->str, typed->str + typed->len);
        g_string_truncate(typed, last ? (size_t)(last - typed->str) : 0);
    } else if (key == CONTROL('U')) {
        g_string_truncate(typed, 0);
    } else if (key > 0 && g_unichar_isprint((gunichar)key) && typed->len < LONGEST_TYPED) {
        g_string_append_unichar(typed, (gunichar)key);
    }
}

static void search_again(Browser *browser, int direction)
{
    if (!browser->search)
        browser_say(browser, "Press / to search");
    else if (!screen_search(browser_screen(browser), browser->search, direction))
        browser_say(browser, "Not on this screen: %s", browser->search);
}

/* A table has only the top rows, and the function that is wanted may be further down. */
static void accept_search(Browser *browser, const char *typed)
{
    Screen *screen = browser_screen(browser);
    if (*typed) {
        g_free(browser->search);
        browser->search = g_strdup(typed);
    }
    bool has_only_tables = screen->kind->ask && !screen->kind->act;
    if (!*typed || !has_only_tables)
        search_again(browser, 1);
    else if (!screen_search(screen, typed, 1))
        browser_find_functions(browser, typed);
}

static void accept_percent_limit(Browser *browser, const char *typed)
{
    Screen *screen = browser_screen(browser);
    if (*typed && !browser_allows(browser, "percent-limit", typed))
        return;
    settings_set(&screen->settings, "percent-limit", *typed ? typed : NULL);
    screen_forget(screen);
}

/* All the usual events side by side, and then each on its own. */
static void change_event(Browser *browser, Screen *screen, int direction)
{
    int count = browser->events ? (int)g_strv_length(browser->events) : 0, at = count;
    for (int i = 0; i < count; i++)
        if (g_strcmp0(browser->events[i], settings_get(screen->settings, "event")) == 0)
            at = i;
    if (count < 2) {
        browser_say(browser, "There is only one event");
        return;
    }
    settings_set(&screen->settings, "event",
                 browser->events[(at + direction + count + 1) % (count + 1)]);
    screen_forget(screen);
}

static void zoom_out(Browser *browser)
{
    const GArray *filters = browser->filters;
    if (filters->len &&
        g_array_index(filters, Filter, filters->len - 1).screens >= browser->screens->len)
        browser_undo_filter(browser);
    else if (browser->screens->len > 1)
        browser_pop(browser);
    else
        browser_say(browser, "Press q to quit");
}

static void scroll_right(const Browser *browser, Screen *screen)
{
    int widest = 0;
    for (int at = screen->top;
         screen_line(screen, at) && at < screen->top + browser_body_rows(browser); at++)
        widest = MAX(widest, display_width(screen_line(screen, at)->text));
    if (GUTTER + widest - screen->left > display_columns())
        screen->left += SIDEWAYS_STEP;
}

static bool move_about(Browser *browser, Screen *screen, Action action)
{
    int page = MAX(browser_body_rows(browser) - 1, 1);
    switch (action) {
    case ACTION_UP:
    case ACTION_DOWN:
        screen_step(screen, action == ACTION_UP ? -1 : 1, page / 2);
        return true;
    case ACTION_PAGE_UP:
    case ACTION_PAGE_DOWN:
        screen_scroll(screen, action == ACTION_PAGE_UP ? -page : page);
        return true;
    case ACTION_FIRST:
    case ACTION_LAST:
        screen_scroll(screen, (action == ACTION_FIRST ? -1 : 1) * screen_length(screen));
        return true;
    case ACTION_RIGHT:
        scroll_right(browser, screen);
        return true;
    case ACTION_LEFT:
        screen->left -= SIDEWAYS_STEP;
        return true;
    case ACTION_SEARCH:
        browser_prompt(browser, "Search: ", accept_search);
        return true;
    case ACTION_NEXT_MATCH:
    case ACTION_PREVIOUS_MATCH:
        search_again(browser, action == ACTION_NEXT_MATCH ? 1 : -1);
        return true;
    default:
        return false;
    }
}

static bool change_screen(Browser *browser, Screen *screen, Action action)
{
    switch (action) {
    case ACTION_NEXT:
    case ACTION_PREVIOUS:
        change_event(browser, screen, action == ACTION_NEXT ? 1 : -1);
        return true;
    case ACTION_PERCENT_LIMIT:
        browser_prompt(browser,
                       "Leave out what is below this many per cent: ", accept_percent_limit);
        return true;
    case ACTION_INFO:
        screen->has_summary = !screen->has_summary;
        screen_set_page(screen, browser_lay_out(screen));
        screen_scroll(screen, -screen_length(screen));
        return true;
    case ACTION_SAVE:
        browser_save(browser);
        return true;
    default:
        return false;
    }
}

/* These need no lines, and so work while the screen's are on their way. */
static bool act_at_once(Browser *browser, Action action)
{
    switch (action) {
    case ACTION_CLOSE:
    case ACTION_QUIT:
        browser->is_over = action == ACTION_QUIT || browser->screens->len == 1;
        if (!browser->is_over)
            browser_pop(browser);
        return true;
    case ACTION_ZOOM_OUT:
        zoom_out(browser);
        return true;
    case ACTION_UNDO:
        browser_undo_filter(browser);
        return true;
    case ACTION_HELP:
        if (browser_screen(browser)->kind->ask)
            browser_push(browser, help_screen());
        return true;
    case ACTION_FREEZE:
        if (browser->live)
            live_freeze(browser->live, live_state(browser->live) != LIVE_FROZEN);
        else
            browser_say(browser, "Only hotlock-top changes by itself, and can be frozen");
        return true;
    case ACTION_REDRAW:
        display_forget();
        return true;
    default:
        return false;
    }
}

static bool act_on_answers(Browser *browser, Screen *screen, Action action)
{
    return (screen->kind->act && screen->kind->act(browser, screen, action)) ||
           change_screen(browser, screen, action) || browser_act_on_filters(browser, action) ||
           browser_follow(browser, action);
}

bool browser_take_key(Browser *browser, int key)
{
    Screen *screen = browser_screen(browser);
    Action action = action_of_key(key);
    g_clear_pointer(&browser->message, g_free);
    if (browser->prompt.label)
        type(browser, key);
    else if (act_at_once(browser,
                         action == ACTION_LEFT && !screen->left ? ACTION_ZOOM_OUT : action))
        return true;
    else if (!screen->page)
        return false;
    else if (!move_about(browser, screen, action) &&
             !(screen->answers && act_on_answers(browser, screen, action)))
        browser_say(browser, "That key does nothing here; ? lists the keys");
    return true;
}
