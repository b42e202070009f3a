#include "browser.h"
#include "screens.h"

typedef struct {
    Action action;
    const char *key;
    const char *noun;
    const char *choice; /* the keys of the table to choose from */
    bool is_option;     /* the library has an option of that name, which does more than `where` */
} FilterKind;

static const FilterKind kinds[] = {
    {ACTION_THREAD, "tid", "thread", "role,tid", true},
    {ACTION_LOCK, "lock", "lock", "lock"},
    {ACTION_IMAGE, "image", "binary", "image"},
    {ACTION_TIME, "time", "time", "time", true},
};

static const FilterKind *kind_for(Action action)
{
    for (const FilterKind *kind = kinds; kind < kinds + G_N_ELEMENTS(kinds); kind++)
        if (kind->action == action)
            return kind;
    return NULL;
}

static void filter_clear(void *filter)
{
    g_free(((Filter *)filter)->value);
}

GArray *filters_new(void)
{
    GArray *filters = g_array_new(FALSE, FALSE, sizeof(Filter));
    g_array_set_clear_func(filters, filter_clear);
    return filters;
}

const char *filters_value(const GArray *filters, const char *key)
{
    for (guint i = filters->len; i-- > 0;)
        if (g_str_equal(g_array_index(filters, Filter, i).key, key))
            return g_array_index(filters, Filter, i).value;
    return NULL;
}

void filters_apply(const GArray *filters, char ***settings)
{
    for (const FilterKind *kind = kinds; kind < kinds + G_N_ELEMENTS(kinds); kind++) {
        const char *value = filters_value(filters, kind->key);
        if (!value)
            continue;
        g_autofree char *setting =
            g_strconcat(kind->is_option ? "" : "where=", kind->key, "=", value, NULL);
        settings_overlay(settings, (char *[]){setting, NULL});
    }
}

char *filters_describe(const GArray *filters)
{
    GString *text = g_string_new(NULL);
    for (const FilterKind *kind = kinds; kind < kinds + G_N_ELEMENTS(kinds); kind++)
        if (filters_value(filters, kind->key))
            g_string_append_printf(text, "%s%s %s", text->len ? ", " : "", kind->noun,
                                   filters_value(filters, kind->key));
    return g_string_free(text, FALSE);
}

/* A value of NULL lifts the key's filter, in a way that can itself be undone. */
void browser_filter(Browser *browser, const char *key, const char *value)
{
    g_array_append_vals(browser->filters, &(Filter){key, g_strdup(value), browser->screens->len},
                        1);
    browser_forget_all(browser);
}

void browser_undo_filter(Browser *browser)
{
    if (browser->filters->len == 0) {
        browser_say(browser, "There is no filter to undo");
        return;
    }
    g_array_set_size(browser->filters, browser->filters->len - 1);
    browser_forget_all(browser);
}

static void offer_choice(Browser *browser, const FilterKind *kind)
{
    Screen *table = table_screen(g_strconcat("Choose a ", kind->noun, NULL), kind->choice, NULL);
    table->picked_key = kind->key;
    browser_push(browser, table);
}

static void accept_time(Browser *browser, const char *typed)
{
    /* The screens count from the start, where --time would take bare numbers for the clock's. */
    g_autoptr(GRegex) bare = g_regex_new("([0-9.])\\s*(?=[,-]|$)", 0, 0, NULL);
    g_autofree char *range = g_regex_replace(bare, typed, -1, 0, "\\1s", 0, NULL);
    g_auto(GStrv) words = g_strsplit(range, " ", -1);
    g_autofree char *compact = g_strjoinv("", words);
    if (!*typed)
        offer_choice(browser, kind_for(ACTION_TIME));
    else if (g_str_equal(typed, "all"))
        browser_filter(browser, "time", NULL);
    else if (browser_allows(browser, "time", compact))
        browser_filter(browser, "time", compact);
}

/* What the chosen line, or else its screen, says of a key. */
static const char *value_at_hand(const Screen *screen, const char *key)
{
    const Line *line = screen_current(screen);
    g_autofree char *prefix = g_strconcat("where=", key, "=", NULL);
    const char *value = line_key(line, key) ?: line_fact(line, key);
    for (char **setting = screen->settings; !value && setting && *setting; setting++)
        if (g_str_has_prefix(*setting, prefix))
            value = *setting + strlen(prefix);
    return value;
}

static void toggle(Browser *browser, const FilterKind *kind)
{
    const char *value = value_at_hand(browser_screen(browser), kind->key);
    if (filters_value(browser->filters, kind->key))
        browser_filter(browser, kind->key, NULL);
    else if (value && *value && !browser_screen(browser)->picked_key)
        browser_filter(browser, kind->key, value);
    else if (!browser_screen(browser)->picked_key)
        offer_choice(browser, kind);
}

bool browser_act_on_filters(Browser *browser, Action action)
{
    static const char kernel[] = "[kernel.kallsyms]";
    switch (action) {
    case ACTION_TIME:
        browser_prompt(browser, "Seconds as in 3,5, or all, or Enter for a list: ", accept_time);
        return true;
    case ACTION_KERNEL:
        browser_filter(browser, "image",
                       g_strcmp0(filters_value(browser->filters, "image"), kernel) ? kernel : NULL);
        return true;
    default:
        if (kind_for(action))
            toggle(browser, kind_for(action));
        return kind_for(action);
    }
}
