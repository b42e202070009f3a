/* One screen of the browser: what it asks, its lines, and the reader's place among them. */
#pragma once

#include "actions.h"
#include "page.h"

typedef struct Browser Browser;
typedef struct Screen Screen;

/* Each kind of screen fills one of these. Only `hints` must be there. */
typedef struct {
    const char *hints; /* the keys that matter most on it */
    void (*ask)(const Screen *screen, GArray *questions);
    /* Puts the cursor in place once the answers are there. */
    void (*arrive)(Screen *screen);
    /* False leaves the action to the browser. */
    bool (*act)(Browser *browser, Screen *screen, Action action);
} ScreenKind;

struct Screen {
    const ScreenKind *kind;
    char *title;
    char **settings; /* what its questions have in common */
    char **text;     /* its lines, if it asks nothing */
    char *target;    /* the address to put the cursor at, or NULL */
    bool has_summary;
    const char *picked_key; /* Enter makes a filter of the row's value, and goes back; or NULL */

    GArray *answers;   /* Question; NULL until they are there */
    unsigned revision; /* rises when its questions change, so that late answers are dropped */

    Page *page;
    GArray *shown;       /* the indexes of the lines that no closed branch hides */
    int open_depth;      /* branches nearer the root than this are open at first */
    GHashTable *toggled; /* the identities of those that are the other way */
    char *chosen;        /* the identity of the cursor's line while there is no page, or NULL */
    int cursor, top;     /* in `shown` */
    int left;
};

/* Takes the title. */
Screen *screen_new(const ScreenKind *kind, char *title);
void screen_free(Screen *screen);

/* Drops the answers, since its questions have changed. */
void screen_forget(Screen *screen);

/* Takes a page. The cursor stays with its row if that is still there. */
void screen_set_page(Screen *screen, Page *page);

static inline int screen_length(const Screen *screen)
{
    return (int)screen->shown->len;
}

/* A shown line, or NULL if there is none at that place. */
const Line *screen_line(const Screen *screen, int at);

static inline const Line *screen_current(const Screen *screen)
{
    return screen_line(screen, screen->cursor);
}

/* Puts the cursor on a line of the page, and opens the branches that hide it. */
void screen_go_to(Screen *screen, guint line);

/* To the next line that leads somewhere, or just to the next if none is within `reach`. */
void screen_step(Screen *screen, int direction, int reach);

/* Moves the view and the cursor alike. */
void screen_scroll(Screen *screen, int lines);

/* Scrolls as far as it takes to see the cursor in so many rows. */
void screen_keep_in_view(Screen *screen, int rows);

/* Goes to the next line that has the text, in either case. False if none has. */
bool screen_search(Screen *screen, const char *text, int direction);

bool screen_is_open(const Screen *screen, const Line *line);
void screen_toggle(Screen *screen, const Line *line);
void screen_open_to(Screen *screen, int depth);

/* As `shown`, for any page of the screen's answers. */
GArray *screen_unfolded(const Screen *screen, const Page *page);
