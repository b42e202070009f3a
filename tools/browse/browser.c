/* The stack of screens, and the row at the bottom that speaks and asks. */
#include "browser.h"

enum { NARROWEST = 40 }; /* that the library lays out */

void browser_push(Browser *browser, Screen *screen)
{
    g_ptr_array_add(browser->screens, screen);
    if (screen->text)
        screen_set_page(screen, browser_lay_out(screen));
}

void browser_pop(Browser *browser)
{
    if (browser->reader.screen == browser_screen(browser))
        browser->reader.screen = NULL;
    if (browser->ahead.screen == browser_screen(browser))
        browser->ahead.screen = NULL;
    g_ptr_array_set_size(browser->screens, (int)browser->screens->len - 1);
    /* A filter outlives its screen, but going back from another must not undo it. */
    for (guint i = 0; i < browser->filters->len; i++) {
        Filter *filter = &g_array_index(browser->filters, Filter, i);
        filter->screens = MIN(filter->screens, browser->screens->len);
    }
}

void browser_forget_all(Browser *browser)
{
    for (guint i = 0; i < browser->screens->len; i++)
        if (((Screen *)browser->screens->pdata[i])->kind->ask)
            screen_forget(browser->screens->pdata[i]);
}

void browser_say(Browser *browser, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_free(browser->message);
    browser->message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
}

void browser_prompt(Browser *browser, const char *label, void (*accept)(Browser *, const char *))
{
    browser->prompt = (Prompt){label, g_string_truncate(browser->prompt.typed, 0), accept};
}

bool browser_allows(Browser *browser, const char *option, const char *value)
{
    g_autoptr(hl_options) options = hl_options_new();
    hl_error *error = NULL;
    if (hl_options_set(options, option, value, &error))
        return true;
    g_autofree char *message = take_message(error);
    const char *reason = strstr(message, ": "); /* after the name of a flag that was not typed */
    browser_say(browser, "%s", reason ? reason + 2 : message);
    return false;
}

int browser_page_width(void)
{
    return MAX(display_columns() - GUTTER, NARROWEST);
}

Page *browser_lay_out(const Screen *screen)
{
    g_autofree char *width = g_strdup_printf("terminal-width=%d", browser_page_width());
    char *unicode = g_get_charset(NULL) ? "unicode=true" : "unicode=false";
    Page *page = page_new((char *[]){width, unicode, "scrolls=true", NULL}, browser_page_width());
    for (char **line = screen->text; line && *line; line++)
        page_add_line(page, *line, **line == ' ' ? "plain" : "title");
    if (screen->answers)
        page_add_answers(page, screen->answers, screen->has_summary);
    return page;
}
