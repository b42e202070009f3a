/* Waiting for keys, answers, recordings and signals, and drawing in between. */
#include "loop.h"

#include "browser.h"
#include "processes.h"
#include "screens.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/signalfd.h>
#include <unistd.h>

enum {
    PATIENCE_MS = 40, /* an answer that comes sooner is drawn with no progress before it */
    TICK_MS = 100,
};

static bool is_waiting(const Browser *browser)
{
    return !browser_screen(browser)->page && worker_is_busy(browser->reader.worker);
}

/* Keys keep their order, so one that must wait holds up all that follow it. */
static void take_keys(Browser *browser)
{
    GQueue *keys = &browser->early_keys;
    while (keys->length && !browser->is_over &&
           browser_take_key(browser, GPOINTER_TO_INT(g_queue_peek_head(keys))))
        g_queue_pop_head(keys);
}

static int ending_signal(int signals)
{
    int ending = 0;
    for (struct signalfd_siginfo info; read(signals, &info, sizeof info) == sizeof info;)
        ending = info.ssi_signo == SIGCHLD ? ending : (int)info.ssi_signo;
    return ending;
}

static void take_news(Browser *browser)
{
    g_autofree char *ending = live_take_ending(browser->live);
    browser->reader.source = browser->reader.source ?: live_take(browser->live);
    if (ending && browser->reader.source) {
        browser_say(browser, "%s", ending);
    } else if (ending) {
        browser->failure = g_steal_pointer(&ending);
        browser->is_over = true;
    }
}

/* Returns the signal that ends the browser, or zero. */
static int wait_for_something(Browser *browser, int signals, int timeout)
{
    enum { KEYBOARD, TERMINAL, SIGNALS, READER, AHEAD, LIVE };
    struct pollfd watched[] = {
        [KEYBOARD] = {fileno(browser->display.keyboard), POLLIN},
        [TERMINAL] = {browser->display.signals, POLLIN},
        [SIGNALS] = {signals, POLLIN},
        [READER] = {worker_fd(browser->reader.worker), POLLIN},
        [AHEAD] = {worker_fd(browser->ahead.worker), POLLIN},
        [LIVE] = {browser->live ? live_fd(browser->live) : -1, POLLIN},
    };
    poll(watched, G_N_ELEMENTS(watched), timeout);
    if (watched[KEYBOARD].revents & (POLLHUP | POLLERR))
        return SIGHUP;
    display_take_signals(&browser->display);
    for (int key; watched[KEYBOARD].revents && (key = display_read_key());)
        g_queue_push_tail(&browser->early_keys, GINT_TO_POINTER(key));
    /* In this order, since answers from ahead make the two change places. */
    if (watched[READER].revents)
        browser_take_answers(browser, &browser->reader);
    if (watched[AHEAD].revents)
        browser_take_answers(browser, &browser->ahead);
    if (watched[LIVE].revents)
        take_news(browser);
    return ending_signal(signals);
}

static int loop(Browser *browser, int signals)
{
    int ending = 0;
    while (!browser->is_over && !ending) {
        browser_update(browser);
        int patience = is_waiting(browser)
                           ? PATIENCE_MS - (int)(worker_time(browser->reader.worker) / 1000)
                           : 0;
        if (patience <= 0)
            browser_draw(browser);
        ending = wait_for_something(browser, signals,
                                    patience > 0          ? patience
                                    : is_waiting(browser) ? TICK_MS
                                                          : -1);
        take_keys(browser);
    }
    return ending == SIGINT ? 0 : ending;
}

static char **settings_of(const Cli *cli)
{
    char **settings = g_new0(char *, 1);
    for (guint i = 0; i < cli->settings->len; i++) {
        const Setting *setting = &g_array_index(cli->settings, Setting, i);
        settings_add(&settings, setting->option, setting->value ?: "true");
    }
    return settings;
}

static void browser_init(Browser *browser, const Cli *cli, Source *source, Live *live)
{
    *browser = (Browser){
        .display = browser->display,
        .charset = hl_options_new(),
        .reader = {worker_new(), source ? source_ref(source) : NULL},
        .live = live,
        .ahead = {worker_new()},
        .flags = settings_of(cli),
        .screens = g_ptr_array_new_with_free_func((GDestroyNotify)screen_free),
        .filters = filters_new(),
        .prompt.typed = g_string_new(NULL),
    };
    terminal_describe(browser->charset, false);
    browser_push(browser, overview_screen());
}

static void browser_clear(Browser *browser)
{
    g_free(browser->failure);
    g_free(browser->message);
    g_free(browser->search);
    g_string_free(browser->prompt.typed, TRUE);
    g_queue_clear(&browser->early_keys);
    g_array_unref(browser->filters);
    g_ptr_array_unref(browser->screens);
    g_strfreev(browser->events);
    g_strfreev(browser->flags);
    source_unref(browser->ahead.source);
    worker_free(browser->ahead.worker);
    source_unref(browser->reader.source);
    worker_free(browser->reader.worker);
    hl_options_free(browser->charset);
}

int browse_fail(const Cli *cli, const GError *error)
{
    g_autofree char *message = hl_printable(error->message, cli->options);
    if (g_error_matches(error, TOOL_ERROR, STATUS_USAGE))
        return cli_misuse(cli, message);
    fprintf(stderr, "%s: %s\n", cli->command->name, message);
    return STATUS_FAILED;
}

int browse(const Cli *cli, Source *source, Live *live, int signals)
{
    Browser browser;
    g_autoptr(GError) error = NULL;
    if (!display_open(&browser.display, &error)) {
        live_free(live);
        return browse_fail(cli, error);
    }
    browser_init(&browser, cli, source, live);
    if (live)
        live_go_on(live);
    int ending = loop(&browser, signals);
    display_close(&browser.display);
    live_free(live);
    int status = ending ? SIGNALLED + ending : STATUS_DONE;
    if (browser.failure && !failure(&error, "%s", browser.failure))
        status = browse_fail(cli, error);
    /* The library cannot be interrupted, and nobody wants its answer now. */
    fflush(NULL);
    if (worker_is_busy(browser.reader.worker) || worker_is_busy(browser.ahead.worker))
        _exit(status);
    browser_clear(&browser);
    return status;
}
