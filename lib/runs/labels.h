/* Labels of results: "m64", "master-64", "master, 64 clients, run 2:", "out/master.c64.txt:". */
#pragma once

#include "base/string_pool.h"

#include <stdbool.h>

typedef struct {
    const char *name; /* may be empty */
    double clients;   /* or NaN */
} Label;

typedef struct LabelRules LabelRules;

/* Names are kept in `strings`. */
LabelRules *label_rules_new(StringPool *strings);
void label_rules_free(LabelRules *rules);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LabelRules, label_rules_free)

/* Drops what only tells repeated runs apart: their numbers, and the time of day. */
Label label_parse(const LabelRules *rules, const char *text, bool ends_in_clients);

/*
 * Whether a bare number in these labels is a client count. It is in "m64" and "p64", which share
 * it, and in "m1", "m8" and "m64". It is not in "master-v1" and "patch-v2", nor in "pg15", "pg16"
 * and "pg17", which are too close.
 */
bool labels_end_in_clients(const LabelRules *rules, const GPtrArray *texts);
