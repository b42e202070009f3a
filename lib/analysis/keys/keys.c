#include "analysis/keys/keys.h"

#include "base/error.h"

static const Key *const all[] = {
    &key_comm, &key_role,      &key_pid,    &key_tid,    &key_cpu,       &key_image, &key_symbol,
    &key_line, &key_caller,    &key_stack,  &key_stall,  &key_field,     &key_cause, &key_level,
    &key_lock, &key_partition, &key_reason, &key_holder, &key_cacheline, &key_time,
};

const Key *key_find(const char *name, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(all); i++)
        if (key_is_named(all[i], name))
            return all[i];
    g_autoptr(GString) known = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(all); i++)
        g_string_append_printf(known, " %s", all[i]->name);
    misuse(error, "'%s' is not a key; the keys are%s", name, known->str);
    return NULL;
}

const Key *key_of_condition(const char *condition, GError **error)
{
    g_autofree char *name = g_strndup(condition, strcspn(condition, "="));
    if (strchr(condition, '='))
        return key_find(name, error);
    misuse(error, "'%s' is not KEY=VALUE", condition);
    return NULL;
}

static bool keys_add(Keys *keys, Analysis *analysis, const Key *key, GError **error)
{
    if (!key || (key->prepare && !key->prepare(analysis, &keys->query, error)))
        return false;
    if (keys->count == MOST_KEYS)
        return misuse(error, "--by: more than %d keys", MOST_KEYS);
    analysis_check_addresses(analysis, key->needs);
    keys->keys[keys->count++] = key;
    keys->is_blamed |= key_is_blamed(key, &keys->query);
    return true;
}

bool keys_prepare(Keys *keys, Analysis *analysis, const Query *query, GError **error)
{
    *keys = (Keys){*query};
    for (char **name = query->keys; name && *name; name++) {
        const Key *key = key_find(*name, error);
        for (size_t i = 0; i < keys->count; i++)
            if (keys->keys[i] == key)
                return misuse(error, "--by: %s is there twice", key->name);
        if (!keys_add(keys, analysis, key, error))
            return false;
    }
    return true;
}

bool keys_prepare_conditions(Keys *keys, Analysis *analysis, const Query *query, GError **error)
{
    *keys = (Keys){*query};
    keys->query.keys = NULL;
    for (char **condition = query->filters.where; condition && *condition; condition++)
        if (!keys_add(keys, analysis, key_of_condition(*condition, error), error))
            return false;
    return true;
}

bool keys_values(const Keys *keys, Analysis *analysis, const Portion *portion, const char **values)
{
    for (size_t i = 0; i < keys->count; i++)
        if (!(values[i] = keys->keys[i]->value(analysis, &keys->query, portion)))
            return false;
    return true;
}

bool keys_may_have_values(const Keys *keys, Analysis *analysis, const SampleKey *sample)
{
    for (size_t i = 0; i < keys->count; i++)
        if (keys->keys[i]->may_have_value && !keys->keys[i]->may_have_value(analysis, sample))
            return false;
    return true;
}
