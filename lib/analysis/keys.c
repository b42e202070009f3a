#include "analysis/keys.h"

#include "base/error.h"

static const Key *const keys[] = {
    &key_comm,   &key_pid,   &key_tid,    &key_cpu,    &key_image,
    &key_symbol, &key_line,  &key_caller, &key_stack,  &key_stall,
    &key_field,  &key_level, &key_lock,   &key_reason, &key_cacheline,
};

const Key *key_find(const char *name, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if (g_str_equal(name, keys[i]->name) || g_strcmp0(name, keys[i]->alias) == 0)
            return keys[i];
    g_autoptr(GString) known = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        g_string_append_printf(known, " %s", keys[i]->name);
    misuse(error, "'%s' is not a key; the keys are%s", name, known->str);
    return NULL;
}

bool keys_prepare(Analysis *analysis, const Query *query, const Key **found, size_t *count,
                  GError **error)
{
    *count = 0;
    for (char **name = query->keys; name && *name; name++) {
        const Key *key = key_find(*name, error);
        if (!key || (key->prepare && !key->prepare(analysis, query, error)))
            return false;
        for (size_t i = 0; i < *count; i++)
            if (found[i] == key)
                return misuse(error, "--by: %s is there twice", key->name);
        if (*count == MOST_KEYS)
            return misuse(error, "--by: more than %d keys", MOST_KEYS);
        found[(*count)++] = key;
    }
    return true;
}

Column key_column(const Key *key)
{
    return (Column){key->name};
}

bool query_has_key(const Query *query, const Key *key)
{
    for (char **name = query->keys; name && *name; name++)
        if (g_str_equal(*name, key->name) || g_strcmp0(*name, key->alias) == 0)
            return true;
    return false;
}
