#include "image/source/paths.h"

#include <stdbool.h>
#include <string.h>

struct PathLabels {
    GHashTable *labels; /* from a canonical path to its own end */
};

const char *path_base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static bool is_system_header(const char *path)
{
    return g_str_has_prefix(path, "/usr/include/") || g_str_has_prefix(path, "/usr/lib/");
}

/* The length of the directory that two paths share, with its last slash. */
static size_t shared_folder(const char *a, const char *b)
{
    size_t length = 0;
    for (size_t at = 0; a[at] && a[at] == b[at]; at++)
        length = a[at] == '/' ? at + 1 : length;
    return length;
}

/*
 * Where the label of `path` must start, to differ from that of `rival`. A build may be made in any
 * directory, so a label has no part of the directory that the two share, and is not made longer
 * for the sake of a system header.
 */
static size_t distinct_from(const char *path, const char *rival)
{
    size_t at = strlen(path), other = strlen(rival), shared = shared_folder(path, rival);
    if (is_system_header(rival) && !is_system_header(path))
        return at;
    while (at > shared && other && path[at - 1] == rival[other - 1])
        at--, other--;
    if (at > shared)
        at--;
    while (at > shared && path[at - 1] != '/')
        at--;
    return at;
}

/* In this order, the paths that end most like one are next to it. */
static int compare_backwards(const void *left, const void *right)
{
    const char *a = *(const char *const *)left, *b = *(const char *const *)right;
    size_t i = strlen(a), j = strlen(b);
    while (i && j && a[i - 1] == b[j - 1])
        i--, j--;
    return (i ? a[i - 1] : 0) - (j ? b[j - 1] : 0);
}

static const char *label_of(const GPtrArray *sorted, guint index)
{
    enum { NEIGHBOURS = 16 }; /* more than one, since some rivals do not count in full */
    const char *path = sorted->pdata[index], *base = path_base_name(path), *label = base;
    for (guint i = index - MIN(index, NEIGHBOURS); i < MIN(index + NEIGHBOURS, sorted->len); i++)
        if (i != index && g_str_equal(base, path_base_name(sorted->pdata[i])))
            label = MIN(label, path + distinct_from(path, sorted->pdata[i]));
    return label;
}

PathLabels *path_labels_new(const GPtrArray *paths)
{
    PathLabels *labels = g_new(PathLabels, 1);
    labels->labels = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < paths->len; i++)
        g_hash_table_add(labels->labels, g_canonicalize_filename(paths->pdata[i], "/"));
    g_autoptr(GPtrArray) sorted = g_ptr_array_new();
    GHashTableIter distinct;
    g_hash_table_iter_init(&distinct, labels->labels);
    for (void *path; g_hash_table_iter_next(&distinct, &path, NULL);)
        g_ptr_array_add(sorted, path);
    g_ptr_array_sort(sorted, compare_backwards);
    g_hash_table_steal_all(labels->labels);
    for (guint i = 0; i < sorted->len; i++)
        g_hash_table_insert(labels->labels, sorted->pdata[i], (char *)label_of(sorted, i));
    return labels;
}

void path_labels_free(PathLabels *labels)
{
    if (labels)
        g_hash_table_unref(labels->labels);
    g_free(labels);
}

const char *path_label(const PathLabels *labels, const char *path)
{
    g_autofree char *canonical = g_canonicalize_filename(path, "/");
    return g_hash_table_lookup(labels->labels, canonical) ?: path_base_name(path);
}
