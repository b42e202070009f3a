#include "compare/namesakes.h"

#include "image/symbols/names.h"

/* One run's use of a name. */
typedef struct {
    const char *name;
    size_t variant;
    const char *image; /* NULL for a caller */
} Use;

static void note_name(Comparison *comparison, GHashTable *uses, Use use)
{
    use.name = naming_function(comparison->naming, use.name);
    g_autofree char *unqualified = name_unqualified(use.name);
    const char *plain = string_pool_keep(comparison->strings, unqualified);
    GArray *known = g_hash_table_lookup(uses, plain);
    if (!known)
        g_hash_table_insert(uses, (char *)plain, known = g_array_new(FALSE, FALSE, sizeof(Use)));
    for (guint i = 0; i < known->len; i++)
        if (memcmp(&g_array_index(known, Use, i), &use, sizeof use) == 0)
            return;
    g_array_append_val(known, use);
}

static void note_value(Comparison *comparison, GHashTable *uses, const char *key, Use use)
{
    bool is_stack = g_str_equal(key, "stack") || g_str_equal(key, "caller");
    if (!is_stack && !g_str_equal(key, "symbol") && !g_str_equal(key, "stall"))
        return;
    g_autofree char *names = g_strdup(use.name);
    char *offset = g_str_equal(key, "stall") ? g_strrstr(names, "+0x") : NULL;
    if (offset)
        *offset = '\0';
    for (char *rest = names, *name; (name = strsep(&rest, is_stack ? ";" : ""));)
        note_name(comparison, uses, (Use){name, use.variant, is_stack ? NULL : use.image});
}

/* From each name without qualifiers to a GArray of Uses. */
static GHashTable *find_uses(Comparison *comparison)
{
    GHashTable *uses = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (size_t variant = 0; variant < variant_count(comparison); variant++) {
        g_hash_table_remove_all(seen);
        for (size_t i = 0; i < comparison->profiled->len; i++) {
            const Run *run = run_at(comparison->profiled, i);
            const GArray *tallies = digest_of(comparison, run)->tallies;
            for (guint t = 0; run->variant->index == variant && t < tallies->len; t++) {
                const Tally *tally = &g_array_index(tallies, Tally, t);
                for (size_t key = 0; key < comparison->key_count; key++)
                    if (g_hash_table_add(seen, (char *)tally->values[key]))
                        note_value(comparison, uses, comparison->keys[key].name,
                                   (Use){tally->values[key], variant,
                                         matched_image(comparison, variant, tally->image)});
            }
        }
    }
    return uses;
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
static const char *counterpart(const Comparison *comparison, const GArray *uses, const Use *plain)
{
    const GArray *parts =
        plain->image ? build_parts(comparison, plain->variant, plain->image, plain->name) : NULL;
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

static void compare_together(Comparison *comparison, const char *plain, const GArray *uses)
{
    for (guint i = 0; i < uses->len; i++)
        naming_equate(comparison->naming, g_array_index(uses, Use, i).name, plain);
    warn(comparison,
         "some variants have several functions named %s, and which is which cannot be told; "
         "they share a row",
         plain);
}

static void match_name(Comparison *comparison, const char *plain, const GArray *uses)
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
        const char *found = counterpart(comparison, uses, use);
        if (!found || (agreed && found != agreed)) {
            compare_together(comparison, plain, uses);
            return;
        }
        agreed = found;
    }
    if (agreed)
        naming_equate(comparison->naming, plain, agreed);
}

void match_namesakes(Comparison *comparison)
{
    g_autoptr(GHashTable) uses = find_uses(comparison);
    g_autoptr(GList) names = g_list_sort(g_hash_table_get_keys(uses), (GCompareFunc)strcmp);
    for (const GList *name = names; name; name = name->next)
        match_name(comparison, name->data, g_hash_table_lookup(uses, name->data));
    /* Functions were indexed under the names that they had before. */
    for (size_t variant = 0; variant < variant_count(comparison); variant++)
        g_clear_pointer(&comparison->builds[variant].functions, g_hash_table_unref);
}
