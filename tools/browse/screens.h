/* The kinds of screen. `settings` say which samples and which event a new one is about. */
#pragma once

#include "screen.h"

Screen *overview_screen(void);

/* Takes the title. `keys` are as for --by. */
Screen *table_screen(char *title, const char *keys, char **settings);

Screen *lock_screen(const char *lock, char **settings);
Screen *holder_screen(const char *holder, char **settings);

/* Without a function, these are of the hottest few and of the whole tree. */
Screen *code_screen(const char *function, char **settings);
Screen *tree_screen(const char *function, const char *view, char **settings);

Screen *help_screen(void);

/* For screens that have a tree or code among other things. */
void tree_ask(GArray *questions, char **settings, const char *view);
void code_ask(GArray *questions, const char *title, char **settings);
bool code_act(Browser *browser, Screen *screen, Action action);
void code_arrive(Screen *screen);
