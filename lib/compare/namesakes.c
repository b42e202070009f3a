#include "compare/namesakes.h"

#include "image/symbols/names.h"

/* One run's use of a name. */
typedef struct {
    const char *name;
    size_t variant;
    const char *image; /* NULL for a caller */
} Use;

static void note_name(const Inputs *inputs, GHashTable *uses, Use use)
{
    use.name = naming_function(inputs->naming, use.name);
    g_autofree char *unqualified = name_unqualified(use.name);
    const char *plain = string_pool_keep(inputs->experiment->strings, unqualified);
    GArray *known = g_hash_table_lookup(uses, plain);
    if (!known)
        g_hash_table_insert(uses, (char *)plain, known = g_array_new(FALSE, FALSE, sizeof(Use)));
    for (guint i = 0; i < known->len; i++)
        if (memcmp(&g_array_index(known, Use, i), &use, sizeof use) == 0)
            return;
    g_array_append_val(known, use);
}

static void note_value(const Builds *builds, GHashTable *uses, size_t variant, const Tally *tally,
                       size_t index)
{
    const Key *key = builds->inputs->keys[index];
    const char *name = key == &key_stall && tally->stalled ? tally->stalled : tally->values[index];
    bool is_further_out = key == &key_caller || key == &key_holder;
    const char *image = is_further_out ? NULL : matched_image(builds, variant, tally->image);
    if (key == &key_symbol || key == &key_stall || is_further_out)
        note_name(builds->inputs, uses, (Use){name, variant, image});
    for (size_t i = 0; key == &key_stack && tally->frames[i]; i++)
        note_name(builds->inputs, uses, (Use){tally->frames[i], variant});
}

/* Adds to `uses`, which leads from each name without qualifiers to a GArray of Uses. */
static void find_uses(const Builds *builds, size_t variant, GHashTable *uses)
{
    const Inputs *inputs = builds->inputs;
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < inputs->profiled->len; i++) {
        const Digest *digest = digest_at(inputs->profiled, i);
        for (guint t = 0; digest->run->variant->index == variant && t < digest->tallies->len; t++) {
            const Tally *tally = &g_array_index(digest->tallies, Tally, t);
            for (size_t key = 0; key < inputs->key_count; key++)
                if (g_hash_table_add(seen, (char *)tally->values[key]))
                    note_value(builds, uses, variant, tally, key);
        }
    }
}

/* Whether a variant uses the plain name, or with `is_plain` false a qualified one. */
static bool has_use(const GArray *uses, size_t variant, const char *plain, bool is_plain)
{
    for (guint i = 0; i < uses->len; i++) {
        const Use *use = &g_array_index(uses, Use, i);
        if (use->variant == variant && (use->name == plain) == is_plain)
            return true;
    }
    return false;
}

/* Whether a name has only qualifiers that a full name has too. */
static bool is_form_of(const char *name, const char *plain, const char *full)
{
    size_t length = name_placeless_length(name), full_length = name_placeless_length(full);
    bool has_signature = length != strlen(plain);
    return (!has_signature || (length == full_length && strncmp(name, full, length) == 0)) &&
           (!name[length] || g_str_equal(name + length, full + full_length));
}

/* The qualified name that another variant has for the function of a plain use, or NULL. */
static const char *counterpart(const Builds *builds, const GArray *uses, const Use *plain)
{
    const GArray *parts =
        plain->image ? build_parts(builds, plain->variant, plain->image, plain->name) : NULL;
    const FunctionPart *part = parts ? &g_array_index(parts, FunctionPart, 0) : NULL;
    g_autofree char *own = part ? image_full_name(part->image, part->symbol) : NULL;
    g_autofree char *full = own ? name_without_suffixes(own) : NULL;
    for (guint i = 0; full && i < uses->len; i++) {
        const Use *use = &g_array_index(uses, Use, i);
        if (use->name != plain->name && use->image == plain->image &&
            is_form_of(use->name, plain->name, full))
            return use->name;
    }
    return NULL;
}

static void compare_together(Naming *naming, const char *plain, const GArray *uses,
                             const Warnings *warnings)
{
    for (guint i = 0; i < uses->len; i++)
        naming_equate(naming, g_array_index(uses, Use, i).name, plain);
    warn(warnings,
         "some variants have several functions named %s, and which is which cannot be told; "
         "they share a row",
         plain);
}

static void match_name(const Builds *builds, const char *plain, const GArray *uses,
                       const Warnings *warnings)
{
    bool some_lack_plain = false, some_lack_qualified = false;
    for (guint i = 0; i < uses->len; i++) {
        size_t variant = g_array_index(uses, Use, i).variant;
        some_lack_plain |= !has_use(uses, variant, plain, true);
        some_lack_qualified |= !has_use(uses, variant, plain, false);
    }
    const char *agreed = NULL;
    for (guint i = 0; some_lack_plain && some_lack_qualified && i < uses->len; i++) {
        const Use *use = &g_array_index(uses, Use, i);
        if (use->name != plain)
            continue;
        const char *found = counterpart(builds, uses, use);
        if (!found || (agreed && found != agreed)) {
            compare_together(builds->inputs->naming, plain, uses, warnings);
            return;
        }
        agreed = found;
    }
    if (agreed)
        naming_equate(builds->inputs->naming, plain, agreed);
}

void match_namesakes(const Builds *builds, const Warnings *warnings)
{
    g_autoptr(GHashTable) uses =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    for (size_t variant = 0; variant < variant_count(builds->inputs); variant++)
        find_uses(builds, variant, uses);
    g_autoptr(GList) names = g_list_sort(g_hash_table_get_keys(uses), (GCompareFunc)strcmp);
    for (const GList *name = names; name; name = name->next)
        match_name(builds, name->data, g_hash_table_lookup(uses, name->data), warnings);
    /* Functions were indexed under the names that they had before. */
    g_hash_table_remove_all(builds->functions);
}
