#include "compare/builds.h"

#include <string.h>

bool is_load_driver(const char *name)
{
    static const char *const drivers[] = {"pgbench", "sysbench", "hammerdb",
                                          "tclsh",   "wish",     "perf"};
    for (size_t i = 0; i < G_N_ELEMENTS(drivers); i++)
        if (g_str_has_prefix(name, drivers[i]))
            return true;
    return false;
}

/* Text does not say what is an executable. */
static bool could_be_program(const char *name)
{
    return *name && *name != '[' && !strstr(name, ".so") && !strstr(name, "vmlinux");
}

static double least_share(const Inputs *inputs, size_t variant, const char *image)
{
    double least = 1;
    for (size_t i = 0; i < inputs->profiled->len; i++) {
        const Digest *digest = digest_at(inputs->profiled, i);
        const ImageUse *use = digest_image(digest, image);
        if (digest->run->variant->index == variant)
            least = fmin(least, use ? use->share : 0);
    }
    return least;
}

/* The executable that is busy in every run, but a load driver only if there is no other. */
static const ImageUse *find_program(const Inputs *inputs, size_t variant)
{
    const Digest *digest = inputs->firsts[variant].digest;
    const ImageUse *program = NULL;
    double best = 0;
    for (size_t i = 0; digest && i < digest->images->len; i++) {
        const ImageUse *use = &g_array_index(digest->images, ImageUse, i);
        if (!use->is_program && !could_be_program(use->name))
            continue;
        double merit = (least_share(inputs, variant, use->name) + use->share / 1000) *
                       (use->is_program ? 1 : 1e-3) * (is_load_driver(use->name) ? 1e-2 : 1);
        if (merit > best) {
            best = merit;
            program = use;
        }
    }
    return program;
}

/* Makes another variant's program that of a variant, if it ran that too. */
static bool share_program(const Builds *builds, size_t variant, size_t other)
{
    const Digest *digest = builds->inputs->firsts[variant].digest;
    const ImageUse *use = digest ? digest_image(digest, program_name(builds, other)) : NULL;
    if (use)
        builds->programs[variant] = use;
    return use;
}

/* Two executables are taken for one only if neither variant has the other's. */
static void match_programs(const Builds *builds)
{
    for (size_t variant = 0; variant < variant_count(builds->inputs); variant++)
        builds->programs[variant] = find_program(builds->inputs, variant);
    if (!share_program(builds, 1, 0))
        share_program(builds, 0, 1);
    for (size_t variant = 2; variant < variant_count(builds->inputs); variant++)
        share_program(builds, variant, 0);
}

const char *matched_image(const Builds *builds, size_t variant, const char *name)
{
    return name == program_name(builds, variant) ? program_name(builds, 0) ?: name : name;
}

const ImageUse *image_matched_as(const Builds *builds, const Digest *digest, const char *name)
{
    const char *own = program_name(builds, digest->run->variant->index);
    return digest_image(digest, own && name == program_name(builds, 0) ? own : name);
}

/* A library under another name, or folded stacks, may hold other code under the same symbols. */
static gboolean is_absent_from_a_variant(void *image, G_GNUC_UNUSED void *value, void *data)
{
    const Builds *builds = data;
    const Inputs *inputs = builds->inputs;
    g_autofree bool *has_it = g_new0(bool, variant_count(inputs));
    for (size_t i = 0; i < inputs->profiled->len; i++) {
        const Digest *digest = digest_at(inputs->profiled, i);
        has_it[digest->run->variant->index] |= image_matched_as(builds, digest, image) != NULL;
    }
    return memchr(has_it, false, variant_count(inputs)) != NULL;
}

static void find_fixed_images(Builds *builds)
{
    g_autoptr(GHashTable) first_builds = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < builds->inputs->profiled->len; i++) {
        const Digest *digest = digest_at(builds->inputs->profiled, i);
        for (size_t at = 0; at < digest->images->len; at++) {
            const ImageUse *use = &g_array_index(digest->images, ImageUse, at);
            char *name = (char *)matched_image(builds, digest->run->variant->index, use->name);
            if (!g_hash_table_contains(first_builds, name)) {
                g_hash_table_insert(first_builds, name, (char *)use->build);
                g_hash_table_add(builds->fixed_images, name);
            }
            if (!use->build || use->build != g_hash_table_lookup(first_builds, name)) {
                g_hash_table_remove(builds->fixed_images, name);
                builds->differ |= use->build || *name != '[';
            }
        }
    }
    g_hash_table_foreach_remove(builds->fixed_images, is_absent_from_a_variant, builds);
}

Builds match_builds(const Inputs *inputs)
{
    Builds builds = {
        .inputs = inputs,
        .programs = g_new0(const ImageUse *, variant_count(inputs)),
        .fixed_images = g_hash_table_new(NULL, NULL),
        .functions = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref),
        .code_changes = g_hash_table_new(NULL, NULL),
    };
    if (variant_count(inputs) > 1 && inputs->firsts[0].digest) {
        match_programs(&builds);
        find_fixed_images(&builds);
    }
    return builds;
}

void builds_clear(Builds *builds)
{
    g_free(builds->programs);
    g_hash_table_unref(builds->functions);
    g_hash_table_unref(builds->fixed_images);
    g_hash_table_unref(builds->code_changes);
}

static int compare_parts(const void *left, const void *right)
{
    const Symbol *a = ((const FunctionPart *)left)->symbol;
    const Symbol *b = ((const FunctionPart *)right)->symbol;
    int order = (strstr(a->name, ".cold") != NULL) - (strstr(b->name, ".cold") != NULL);
    return order ? order : strcmp(a->name, b->name);
}

static void index_image(Naming *naming, Image *image, GHashTable *functions)
{
    const Symbol *symbol;
    for (size_t i = 0; (symbol = image_nth_symbol(image, i)); i++) {
        char *name = (char *)naming_function(naming, symbol->name);
        GArray *parts = g_hash_table_lookup(functions, name);
        if (!parts)
            g_hash_table_insert(functions, name,
                                parts = g_array_new(FALSE, FALSE, sizeof(FunctionPart)));
        g_array_append_vals(parts, &(FunctionPart){image, symbol}, 1);
    }
}

static GHashTable *functions_of(const Builds *builds, size_t variant, const char *image)
{
    const Inputs *inputs = builds->inputs;
    const char *key = string_pool_printf(inputs->experiment->strings, "%zu %s", variant, image);
    GHashTable *functions = g_hash_table_lookup(builds->functions, key);
    if (functions)
        return functions;
    functions = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    g_hash_table_insert(builds->functions, (char *)key, functions);
    const Analysis *analysis = inputs->firsts[variant].analysis;
    const Profile *profile = analysis->profile;
    for (ModuleId id = 0; id < profile->modules->len && !g_hash_table_size(functions); id++) {
        const char *name =
            string_pool_keep(inputs->experiment->strings, profile_module(profile, id)->name);
        if (matched_image(builds, variant, name) == image)
            index_image(inputs->naming, images_get(analysis->images, id), functions);
    }
    return functions;
}

const GArray *build_parts(const Builds *builds, size_t variant, const char *image,
                          const char *function)
{
    if (!builds->inputs->firsts[variant].analysis)
        return NULL;
    GArray *parts = g_hash_table_lookup(functions_of(builds, variant, image), function);
    if (parts)
        g_array_sort(parts, compare_parts);
    return parts;
}
