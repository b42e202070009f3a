/* What the browser knows: a stack of screens, the filters on them, and what the user is typing. */
#pragma once

#include "display.h"
#include "filters.h"
#include "live.h"
#include "screen.h"

typedef struct {
    const char *label; /* NULL unless a line is being typed */
    GString *typed;
    void (*accept)(Browser *browser, const char *typed);
} Prompt;

/* A worker, and what it has been asked. */
typedef struct {
    Worker *worker;
    Source *source;    /* or NULL */
    Screen *screen;    /* whose questions it has; NULL once that is closed */
    unsigned revision; /* the screen's, then */
} Reader;

struct Browser {
    Display display;
    hl_options *charset; /* for hl_printable() */
    Reader reader;       /* of the profile that is on the screens */
    Live *live;          /* NULL unless it is hotlock-top */
    Reader ahead;        /* of its next recording, so that keys need not wait for that */
    char **flags;        /* the settings of the command line */
    char **events;       /* NULL until a profile has opened */

    GPtrArray *screens;
    GArray *filters;

    GQueue early_keys; /* typed before there were lines to act on */
    Prompt prompt;
    char *search;
    char *message; /* for the last row, until the next key */
    char *failure; /* why the browser must end */
    bool is_over;
};

static inline Screen *browser_screen(const Browser *browser)
{
    return browser->screens->pdata[browser->screens->len - 1];
}

void browser_push(Browser *browser, Screen *screen);
void browser_pop(Browser *browser);

/* After a change of filters. */
void browser_forget_all(Browser *browser);

void browser_say(Browser *browser, const char *format, ...) G_GNUC_PRINTF(2, 3);
void browser_prompt(Browser *browser, const char *label, void (*accept)(Browser *, const char *));

/* False, with a message, unless the library takes that value for that option. */
bool browser_allows(Browser *browser, const char *option, const char *value);

/* The lines of a screen that has its answers, as wide as the terminal. */
Page *browser_lay_out(const Screen *screen);

int browser_page_width(void);

/* In answers.c: has a worker start on the screen if it lacks answers, or newer ones can be had. */
void browser_update(Browser *browser);

/* Once its worker is done. */
void browser_take_answers(Browser *browser, Reader *reader);

/* In keys.c: does what a key asks for. False if that must wait for the screen's lines. */
bool browser_take_key(Browser *browser, int key);

/* In follow.c: opens what the chosen line leads to. False if the action is none of that kind. */
bool browser_follow(Browser *browser, Action action);

/* Opens a table of the functions whose names have the text. */
void browser_find_functions(Browser *browser, const char *text);

/* In draw.c. */
enum { GUTTER = 2 };
void browser_draw(Browser *browser);
int browser_body_rows(const Browser *browser);

/* Where the user is, as "Overview > a lock > its holder"; and the filters and the event, or "". */
char *browser_trail(const Browser *browser);
char *browser_scope(const Browser *browser);

/* In save.c: writes the screen to a new file. */
void browser_save(Browser *browser);
