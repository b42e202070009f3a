/* The terminal, through ncurses: taking it, giving it back, keys, and rows of text. */
#pragma once

#include "failure.h"

#include <stdio.h>

/* A key is a character, or one of curses' own codes made negative. Zero is none. */
#define SPECIAL(code) (-(code))
#define CONTROL(letter) ((letter)&0x1f)
enum { ESCAPE = 27, DELETE = 127 };

typedef struct {
    FILE *keyboard;
    struct screen *terminal;
    int signals; /* readable after a resize or Ctrl-Z */
    bool has_colour;
} Display;

/* Fails, with nothing changed, unless standard output is a terminal. */
bool display_check(GError **error);

/* Call it before any thread starts, since those must not get the terminal's signals. */
bool display_open(Display *display, GError **error);
void display_close(Display *display);

/* Follows a resize, or gives the terminal back for as long as the process is stopped. */
void display_take_signals(const Display *display);

int display_read_key(void);
int display_rows(void);
int display_columns(void);

/* How one row is to look. */
typedef struct {
    const char *gutter; /* stays in place, or NULL */
    const char *text;   /* printable */
    int left;           /* how many of its columns have been scrolled away */
    const char *tone;   /* a line's, or "bar" */
    bool is_chosen;
} Row;

/* How many columns printable text takes. */
int display_width(const char *text);

void display_begin(void);
void display_put(const Display *display, int y, Row row);
/* Shows what was put. The cursor is at that column of the last row, or hidden if it is negative. */
void display_finish(int cursor);

/* Makes the next display_finish() write every character, and not only those that changed. */
void display_forget(void);
