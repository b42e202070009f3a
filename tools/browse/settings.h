/* Options as lists of NAME=VALUE, which can be copied, changed and handed to another thread. */
#pragma once

#include <glib.h>
#include <hotlock.h>
#include <stdbool.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(hl_options, hl_options_free)

/* Adds one more value of an option. NULL adds nothing. */
void settings_add(char ***settings, const char *name, const char *value);

/* Replaces all the values of an option. NULL leaves it with none. */
void settings_set(char ***settings, const char *name, const char *value);

/* The first value of an option, or NULL. */
static inline const char *settings_get(char **settings, const char *name)
{
    return g_environ_getenv(settings, name);
}

/* Puts `more` in place of the same options. Only conditions add up, since each narrows the rest. */
void settings_overlay(char ***settings, char **more);

/* NULL, with a message to free, if the library refuses one. */
hl_options *settings_to_options(char **settings, char **refusal);

/* The message of an error, which this frees. */
char *take_message(hl_error *error);
