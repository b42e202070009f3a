#include "analysis/line_labels.h"

#include "image/source/paths.h"

/* A line that has a row. Those with one label form a list. */
typedef struct Claim Claim;
struct Claim {
    const char *label;
    const char *path;
    const Module *module;
    Claim *next;
};

const char *line_label(Analysis *analysis, Image *image, SourceLine line)
{
    if (!line.file)
        return "";
    const char **label = analysis_label(analysis, image, line.file, line.line);
    if (!*label)
        *label = string_pool_printf(analysis->strings, "%s:%u", image_file_label(image, line.file),
                                    line.line);
    return *label;
}

/* Text may give only the end of a path. */
static bool may_be_one_file(const char *left, const char *right)
{
    g_autofree char *a = g_canonicalize_filename(left, "/");
    g_autofree char *b = g_canonicalize_filename(right, "/");
    return g_str_has_suffix(a, b) || g_str_has_suffix(b, a);
}

/*
 * Within an image, more of the path tells lines apart. Between images their names do, since the
 * directories change from build to build. A program's line keeps its label against a library's.
 */
static const char *settle(Analysis *analysis, const Claim *claim, const Claim *all,
                          const char *plain, uint32_t line)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    g_ptr_array_add(paths, (char *)claim->path);
    bool needs_image = false;
    for (const Claim *rival = all; rival; rival = rival->next) {
        if (may_be_one_file(claim->path, rival->path))
            continue;
        if (rival->module == claim->module)
            g_ptr_array_add(paths, (char *)rival->path);
        else if (rival->module->name != claim->module->name)
            needs_image |= !claim->module->is_program || rival->module->is_program;
    }
    g_autoptr(PathLabels) labels = path_labels_new(paths);
    const char *label = paths->len == 1 ? plain
                                        : string_pool_printf(analysis->strings, "%s:%u",
                                                             path_label(labels, claim->path), line);
    return needs_image
               ? string_pool_printf(analysis->strings, "%s (%s)", label, claim->module->name)
               : label;
}

const char *line_row_label(Analysis *analysis, Image *image, SourceLine line)
{
    enum { MOST_CLAIMS = 64 };
    const char *plain = line_label(analysis, image, line);
    if (!line.file)
        return plain;
    const Module *module = profile_module(analysis->profile, image_module(image));
    Claim *first = g_hash_table_lookup(analysis->line_claims, plain);
    int count = 0;
    for (const Claim *claim = first; claim; claim = claim->next, count++)
        if (claim->module == module &&
            (claim->path == line.file || g_str_equal(claim->path, line.file)))
            return claim->label;
    if (count == MOST_CLAIMS)
        return string_pool_printf(analysis->strings, "%s:%u", line.file, line.line);
    Claim *added = g_new(Claim, 1);
    *added = (Claim){plain, line.file, module, first};
    g_hash_table_steal(analysis->line_claims, plain);
    g_hash_table_insert(analysis->line_claims, (char *)plain, added);
    if (first)
        added->label = settle(analysis, added, added, plain, line.line);
    for (Claim *claim = first; claim; claim = claim->next) {
        const char *label = settle(analysis, claim, added, plain, line.line);
        analysis->labels_revised |= claim->label != label;
        claim->label = label;
    }
    return added->label;
}

static void free_claims(void *list)
{
    for (Claim *claim = list, *next; claim; claim = next) {
        next = claim->next;
        g_free(claim);
    }
}

GHashTable *line_claims_new(void)
{
    return g_hash_table_new_full(NULL, NULL, NULL, free_claims);
}
