/* The keys of a query. */
#pragma once

#include "analysis/keys/key.h"

const Key *key_find(const char *name, GError **error);

/* The key of KEY=VALUE. */
const Key *key_of_condition(const char *condition, GError **error);

typedef struct {
    Query query; /* that names them; its lists are borrowed */
    const Key *keys[MOST_KEYS];
    size_t count;
    bool is_blamed; /* one of them counts samples where they are blamed */
} Keys;

/* Finds the query's keys, and gets them ready to give values. */
bool keys_prepare(Keys *keys, Analysis *analysis, const Query *query, GError **error);

/* The same for the keys of the query's conditions, in their order. */
bool keys_prepare_conditions(Keys *keys, Analysis *analysis, const Query *query, GError **error);

/* One for each key. False if a key leaves the portion out. */
bool keys_values(const Keys *keys, Analysis *analysis, const Portion *portion, const char **values);

/* False if a key is sure to leave the sample out, which then need not be blamed. */
bool keys_may_have_values(const Keys *keys, Analysis *analysis, const SampleKey *sample);
