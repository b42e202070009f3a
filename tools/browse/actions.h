/* What a key asks for. Keys, and their help, are declared once in actions.c. */
#pragma once

#include <glib.h>

typedef enum {
    ACTION_NONE,
    ACTION_UP,
    ACTION_DOWN,
    ACTION_PAGE_UP,
    ACTION_PAGE_DOWN,
    ACTION_FIRST,
    ACTION_LAST,
    ACTION_LEFT,
    ACTION_RIGHT,
    ACTION_ENTER,
    ACTION_CLOSE,
    ACTION_ZOOM_OUT,
    ACTION_QUIT,
    ACTION_ANNOTATE,
    ACTION_CALLERS,
    ACTION_CALLEES,
    ACTION_GROUP,
    ACTION_TOGGLE,
    ACTION_EXPAND_ALL,
    ACTION_COLLAPSE_ALL,
    ACTION_HOTTEST,
    ACTION_SOURCE,
    ACTION_PERCENT_LIMIT,
    ACTION_SEARCH,
    ACTION_NEXT_MATCH,
    ACTION_PREVIOUS_MATCH,
    ACTION_THREAD,
    ACTION_LOCK,
    ACTION_IMAGE,
    ACTION_KERNEL,
    ACTION_TIME,
    ACTION_UNDO,
    ACTION_NEXT,
    ACTION_PREVIOUS,
    ACTION_INFO,
    ACTION_SAVE,
    ACTION_FREEZE,
    ACTION_REDRAW,
    ACTION_HELP,
} Action;

/* `key` is as display_read_key() gives it. */
Action action_of_key(int key);

/* The lines of the help screen. */
char **actions_help(void);
