/* Giving the questions of the screen to a worker, and its answers to the screen. */
#include "browser.h"

static Job *job_for(const Browser *browser, Source *source, const Screen *screen)
{
    Job *job = g_new(Job, 1);
    *job = (Job){source_ref(source), g_strdupv(browser->flags), questions_new()};
    if (filters_value(browser->filters, "time"))
        settings_set(&job->opening, "time", filters_value(browser->filters, "time"));
    settings_add(&job->opening, "keep-all", "true");
    for (char **name = source->names; *name; name++)
        settings_add(&job->opening, "name", strchr(*name, '=') + 1);

    screen->kind->ask(screen, job->questions);
    for (guint i = 0; i < job->questions->len; i++) {
        char ***settings = &g_array_index(job->questions, Question, i).settings;
        g_auto(GStrv) own = *settings;
        *settings = g_strdupv(browser->flags);
        settings_overlay(settings, own);
        filters_apply(browser->filters, settings);
        settings_add(settings, "exact", "true");
        settings_add(settings, "limit", settings_get(browser->flags, "limit"));
    }
    return job;
}

static void ask(Browser *browser, Reader *reader, Screen *screen)
{
    if (!reader->source || worker_is_busy(reader->worker))
        return;
    reader->screen = screen;
    reader->revision = screen->revision;
    worker_start(reader->worker, job_for(browser, reader->source, screen));
}

static bool is_frozen(const Browser *browser)
{
    return live_state(browser->live) == LIVE_FROZEN;
}

void browser_update(Browser *browser)
{
    Screen *screen = browser_screen(browser);
    if (screen->page && screen->page->width != browser_page_width())
        screen_set_page(screen, browser_lay_out(screen));
    if (!screen->kind->ask)
        return;
    if (browser->live && !browser->reader.source)
        browser->reader.source = live_take(browser->live);
    if (!screen->answers) {
        ask(browser, &browser->reader, screen);
    } else if (browser->live && !is_frozen(browser)) {
        browser->ahead.source = browser->ahead.source ?: live_take(browser->live);
        ask(browser, &browser->ahead, screen);
    }
}

/* The next recording becomes the one that is shown, on every screen. */
static void move_on(Browser *browser)
{
    Reader earlier = browser->reader;
    browser->reader = browser->ahead;
    browser->ahead = (Reader){earlier.worker};
    source_unref(earlier.source);
    for (guint i = 0; i < browser->screens->len; i++)
        if (browser->screens->pdata[i] != browser->reader.screen)
            screen_forget(browser->screens->pdata[i]);
}

/* False if the screen is not to have the job's answers. */
static bool handle_failure(Browser *browser, Job *job)
{
    if (browser->live) {
        g_array_index(job->questions, Question, 0).failure = g_steal_pointer(&job->failure);
        return true;
    }
    /* A profile that has opened before has met a stretch of time that it cannot be cut to. */
    if (browser->events && filters_value(browser->filters, "time")) {
        browser_undo_filter(browser);
        browser_say(browser, "%s", job->failure);
    } else {
        browser->failure = g_steal_pointer(&job->failure);
        browser->is_over = true;
    }
    return false;
}

void browser_take_answers(Browser *browser, Reader *reader)
{
    g_autoptr(Job) job = worker_finish(reader->worker);
    Screen *screen = reader->screen;
    bool is_untimely =
        reader == &browser->ahead && (screen != browser_screen(browser) || is_frozen(browser) ||
                                      worker_is_busy(browser->reader.worker));
    if (!screen || screen->revision != reader->revision || is_untimely ||
        (job->failure && !handle_failure(browser, job)))
        return;
    if (reader == &browser->ahead)
        move_on(browser);
    g_strfreev(browser->events);
    browser->events = g_steal_pointer(&job->events);
    g_clear_pointer(&screen->answers, g_array_unref);
    screen->answers = g_steal_pointer(&job->questions);
    screen_set_page(screen, browser_lay_out(screen));
}
