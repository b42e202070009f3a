#include "analysis/keys/line_labels.h"

#include "image/source/paths.h"

enum { MOST_CLAIMS = 64 };

/* A line that has a row. An analysis has an array of those that would have one label. */
typedef struct {
    const char *label;
    const char *path;
    const Module *module;
} Claim;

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
static const char *settle(Analysis *analysis, const Claim *claim, const GArray *all,
                          const char *plain, uint32_t line)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    g_ptr_array_add(paths, (char *)claim->path);
    bool needs_image = false;
    for (guint i = 0; i < all->len; i++) {
        const Claim *rival = &g_array_index(all, Claim, i);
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
    const char *plain = line_label(analysis, image, line);
    if (!line.file)
        return plain;
    const Module *module = profile_module(analysis->profile, image_module(image));
    GArray *claims = g_hash_table_lookup(analysis->line_claims, plain);
    if (!claims)
        g_hash_table_insert(analysis->line_claims, (char *)plain,
                            claims = g_array_new(FALSE, FALSE, sizeof(Claim)));
    for (guint i = 0; i < claims->len; i++) {
        const Claim *claim = &g_array_index(claims, Claim, i);
        if (claim->module == module && g_str_equal(claim->path, line.file))
            return claim->label;
    }
    if (claims->len == MOST_CLAIMS)
        return string_pool_printf(analysis->strings, "%s:%u", line.file, line.line);
    g_array_append_vals(claims, &(Claim){plain, line.file, module}, 1);
    for (guint i = 0; claims->len > 1 && i < claims->len; i++) {
        Claim *claim = &g_array_index(claims, Claim, i);
        claim->label = settle(analysis, claim, claims, plain, line.line);
    }
    return g_array_index(claims, Claim, claims->len - 1).label;
}
