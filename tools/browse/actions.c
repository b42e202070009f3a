#include "actions.h"

#include "display.h"

#include <curses.h>

typedef struct {
    Action action;
    int keys[3];
    const char *label; /* of the keys, in the help; NULL if a neighbour's line covers it */
    const char *help;  /* without an action, a heading */
} Binding;

/* Where perf's browser has a key for the same thing, it is that key. */
static const Binding bindings[] = {
    {.help = "Moving"},
    {ACTION_UP, {SPECIAL(KEY_UP)}, "Up Down", "Choose a line"},
    {ACTION_DOWN, {SPECIAL(KEY_DOWN)}},
    {ACTION_PAGE_UP, {SPECIAL(KEY_PPAGE)}, "PgUp PgDn Space", "Turn the page"},
    {ACTION_PAGE_DOWN, {SPECIAL(KEY_NPAGE), ' '}},
    {ACTION_FIRST, {SPECIAL(KEY_HOME)}, "Home End", "Go to the first or the last line"},
    {ACTION_LAST, {SPECIAL(KEY_END)}},
    {ACTION_RIGHT,
     {SPECIAL(KEY_RIGHT)},
     "Right Left",
     "Scroll sideways; at the margin, Left is Esc"},
    {ACTION_LEFT, {SPECIAL(KEY_LEFT)}},
    {ACTION_SEARCH, {'/'}, "/", "Search this screen, or else all functions"},
    {ACTION_NEXT_MATCH, {'n'}, "n N", "Go to the next or the previous match"},
    {ACTION_PREVIOUS_MATCH, {'N'}},

    {.help = "Going down and back"},
    {ACTION_ENTER,
     {'\n', '\r', SPECIAL(KEY_ENTER)},
     "Enter",
     "Open the function, lock, holder or stretch of time"},
    {ACTION_ANNOTATE, {'a'}, "a", "Show the function's stalls and code"},
    {ACTION_CALLERS, {'<', ','}, "< >", "Show its callers, or its callees"},
    {ACTION_CALLEES, {'>', '.'}},
    {ACTION_GROUP, {'b'}, "b", "Make a table by any keys, as --by does"},
    {ACTION_CLOSE, {'q'}, "q", "Go back, or quit from the first screen"},
    {ACTION_ZOOM_OUT,
     {ESCAPE, DELETE, SPECIAL(KEY_BACKSPACE)},
     "Esc",
     "Undo a filter made on this screen, or go back"},
    {ACTION_QUIT, {'Q'}, "Q Ctrl-C", "Quit"},

    {.help = "Filters, which hold on every screen"},
    {ACTION_THREAD, {'t'}, "t", "Only one thread; again for all"},
    {ACTION_LOCK, {'l'}, "l", "Only one lock; again for all"},
    {ACTION_IMAGE, {'d'}, "d k", "Only one binary, or the kernel; again for all"},
    {ACTION_KERNEL, {'k'}},
    {ACTION_TIME, {'T'}, "T", "Only a stretch of time"},
    {ACTION_UNDO, {'u'}, "u", "Undo the last filter"},

    {.help = "Trees and code"},
    {ACTION_TOGGLE, {'+', 'e', '-'}, "+ e", "Open or close a branch; in a table, show the callers"},
    {ACTION_EXPAND_ALL, {'E'}, "E C", "Open or close all branches, or all cold code"},
    {ACTION_COLLAPSE_ALL, {'C'}},
    {ACTION_PERCENT_LIMIT, {'L'}, "L", "Set the share below which those are left out"},
    {ACTION_HOTTEST, {'H'}, "H", "Go to the hottest instruction"},
    {ACTION_SOURCE, {'s'}, "s", "Show or hide the source"},

    {.help = "Other"},
    {ACTION_NEXT,
     {'\t'},
     "Tab Shift-Tab",
     "Change the event; in code, step through hot instructions"},
    {ACTION_PREVIOUS, {SPECIAL(KEY_BTAB)}},
    {ACTION_INFO, {'i'}, "i", "Show or hide what was recorded"},
    {ACTION_SAVE, {'P'}, "P", "Save this screen as text for a mail"},
    {ACTION_FREEZE, {'f'}, "f", "In hotlock-top, freeze or go on"},
    {ACTION_REDRAW, {CONTROL('L')}, "Ctrl-L", "Draw the screen afresh"},
    {ACTION_HELP, {'?', 'h', SPECIAL(KEY_F(1))}, "? h F1", "Show this help"},
};

Action action_of_key(int key)
{
    for (size_t i = 0; key && i < G_N_ELEMENTS(bindings); i++)
        for (size_t k = 0; k < G_N_ELEMENTS(bindings[i].keys); k++)
            if (bindings[i].keys[k] == key)
                return bindings[i].action;
    return ACTION_NONE;
}

char **actions_help(void)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (const Binding *binding = bindings; binding < bindings + G_N_ELEMENTS(bindings); binding++)
        if (!binding->action)
            g_string_append_printf(text, "%s%s\n", text->len ? "\n" : "", binding->help);
        else if (binding->label)
            g_string_append_printf(text, "  %-16s %s\n", binding->label, binding->help);
    return g_strsplit(g_strchomp(text->str), "\n", -1);
}
