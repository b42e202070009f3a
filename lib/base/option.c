#include "base/option.h"

#include "base/error.h"
#include "base/text.h"

#include <string.h>

const Option *option_find(const Option *table, const char *name)
{
    for (const Option *option = table; option->name; option++)
        if (strcmp(option->name, name) == 0)
            return option;
    return NULL;
}

int option_choose(const char *value, const char *const *choices, GError **error)
{
    for (int i = 0; choices[i]; i++)
        if (strcmp(choices[i], value) == 0)
            return i;
    g_autofree char *known = g_strjoinv(", ", (char **)choices);
    misuse(error, "'%s' is not one of %s", value, known);
    return -1;
}

bool option_parse_number(const char *value, unsigned *number, GError **error)
{
    uint64_t parsed;
    if (!text_to_whole(value, 10, &parsed) || parsed > G_MAXINT)
        return misuse(error, "'%s' is not a whole number from 0 to %d", value, G_MAXINT);
    *number = (unsigned)parsed;
    return true;
}

static bool set_flag(bool *flag, const char *value, GError **error)
{
    int choice = value ? option_choose(value, (const char *[]){"false", "true", NULL}, error) : 1;
    if (choice >= 0)
        *flag = choice;
    return choice >= 0;
}

static bool check(const Option *option, const char *value, GError **error)
{
    return !option->parse || option->parse(value, NULL, error);
}

static bool set_text(const Option *option, char **text, const char *value, GError **error)
{
    if (!check(option, value, error))
        return false;
    g_free(*text);
    *text = g_strdup(value);
    return true;
}

static bool add_text(const Option *option, char ***texts, const char *value, GError **error)
{
    if (!check(option, value, error))
        return false;
    size_t count = *texts ? g_strv_length(*texts) : 0;
    *texts = g_renew(char *, *texts, count + 2);
    (*texts)[count] = g_strdup(value);
    (*texts)[count + 1] = NULL;
    return true;
}

/* Commas inside brackets belong to a name, such as std::map<int, int>::find. */
static size_t item_length(const char *list)
{
    size_t length = 0;
    for (int depth = 0; list[length] && (depth > 0 || list[length] != ','); length++)
        depth += (strchr("<([", list[length]) != NULL) - (strchr(">)]", list[length]) != NULL);
    return length;
}

static bool add_list(const Option *option, char ***texts, const char *list, GError **error)
{
    for (;; list++) {
        size_t length = item_length(list);
        g_autofree char *item = g_strstrip(g_strndup(list, length));
        if (!*item)
            return misuse(error, "the list has an empty item");
        if (!add_text(option, texts, item, error))
            return false;
        list += length;
        if (!*list)
            return true;
    }
}

static bool set_field(const Option *option, void *field, const char *value, GError **error)
{
    if (!value && option->kind != OPTION_FLAG)
        return misuse(error, "a value is needed");
    switch (option->kind) {
    case OPTION_FLAG:
        return set_flag(field, value, error);
    case OPTION_NUMBER:
        return check(option, value, error) && option_parse_number(value, field, error);
    case OPTION_TEXT:
        return set_text(option, field, value, error);
    case OPTION_TEXTS:
        return add_text(option, field, value, error);
    case OPTION_LIST:
        return add_list(option, field, value, error);
    default:
        return option->parse(value, field, error);
    }
}

bool option_set(const Option *option, void *options, const char *value, GError **error)
{
    if (set_field(option, (char *)options + option->offset, value, error))
        return true;
    g_prefix_error(error, "--%s: ", option->name);
    return false;
}

void options_clear(const Option *table, void *options)
{
    for (const Option *option = table; option->name; option++) {
        void *field = (char *)options + option->offset;
        if (option->kind == OPTION_TEXT)
            g_clear_pointer((char **)field, g_free);
        else if (option->kind == OPTION_TEXTS || option->kind == OPTION_LIST)
            g_clear_pointer((char ***)field, g_strfreev);
    }
}
