#include "settings.h"

void settings_add(char ***settings, const char *name, const char *value)
{
    if (!value)
        return;
    guint count = *settings ? g_strv_length(*settings) : 0;
    *settings = g_renew(char *, *settings, count + 2);
    (*settings)[count] = g_strconcat(name, "=", value, NULL);
    (*settings)[count + 1] = NULL;
}

void settings_set(char ***settings, const char *name, const char *value)
{
    g_autofree char *copy = g_strdup(value);
    *settings = g_environ_unsetenv(*settings, name);
    settings_add(settings, name, copy);
}

static char *name_of(const char *setting)
{
    return g_strndup(setting, strcspn(setting, "="));
}

void settings_overlay(char ***settings, char **more)
{
    for (char **setting = more; setting && *setting; setting++) {
        g_autofree char *name = name_of(*setting);
        const char *value = *setting + strlen(name) + 1;
        if (!g_str_equal(name, "where"))
            settings_set(settings, name, value);
        else if (!*settings || !g_strv_contains((const char *const *)*settings, *setting))
            settings_add(settings, name, value);
    }
}

hl_options *settings_to_options(char **settings, char **refusal)
{
    g_autoptr(hl_options) options = hl_options_new();
    for (char **setting = settings; setting && *setting; setting++) {
        g_autofree char *name = name_of(*setting);
        hl_error *error = NULL;
        if (!hl_options_set(options, name, *setting + strlen(name) + 1, &error)) {
            *refusal = take_message(error);
            return NULL;
        }
    }
    return g_steal_pointer(&options);
}

char *take_message(hl_error *error)
{
    char *message = g_strdup(hl_error_message(error));
    hl_error_free(error);
    return message;
}
