#include "locks/answers.h"
#include "locks/word_lines.h"

struct Locks {
    LockSources sources;
    Census *census;
    CacheLines *lines;
};

static char *read_file(const char *path, FileSet *inputs, GError **error)
{
    file_set_add_path(inputs, path);
    return word_lines_read(path, error);
}

Catalogue *lock_files_catalogue(const LockFiles *files, FileSet *inputs, GError **error)
{
    g_autoptr(Catalogue) catalogue = catalogue_new();
    for (char **path = files->catalogues; path && *path; path++) {
        g_autofree char *text = read_file(*path, inputs, error);
        if (!text || !catalogue_extend(catalogue, *path, text, error))
            return NULL;
    }
    return g_steal_pointer(&catalogue);
}

Locks *locks_new(const Profile *profile, Images *images, Callers *callers, Blame *blame,
                 StringPool *strings, const LockFiles *files, FileSet *inputs, GError **error)
{
    Catalogue *catalogue = lock_files_catalogue(files, inputs, error);
    if (!catalogue)
        return NULL;
    g_autoptr(Locks) locks = g_new(Locks, 1);
    *locks = (Locks){{profile, images, blame, strings, catalogue, names_new()}};
    for (char **path = files->names; path && *path; path++) {
        g_autofree char *text = read_file(*path, inputs, error);
        if (!text || !names_extend(locks->sources.names, *path, text, error))
            return NULL;
    }
    const char *recorded = profile->origin.lock_names;
    if (recorded && !names_extend(locks->sources.names, profile->origin.name, recorded, error))
        return NULL;
    locks->sources.activities = activities_new(profile, images, callers, blame, catalogue);
    return g_steal_pointer(&locks);
}

void locks_free(Locks *locks)
{
    if (!locks)
        return;
    cache_lines_free(locks->lines);
    census_free(locks->census);
    activities_free(locks->sources.activities);
    names_free(locks->sources.names);
    catalogue_free(locks->sources.catalogue);
    g_free(locks);
}

Walker *locks_walker(Locks *locks)
{
    return activities_walker(locks->sources.activities);
}

Census *locks_census(Locks *locks)
{
    if (!locks->census)
        locks->census = census_new(&locks->sources);
    return locks->census;
}

Activity locks_apparent_activity(Locks *locks, const SampleKey *sample, const Suspect *suspect)
{
    return activity_of(locks->sources.activities, sample, suspect);
}

Activity locks_activity(Locks *locks, const SampleKey *sample, const Suspect *suspect)
{
    Activity activity = locks_apparent_activity(locks, sample, suspect);
    if (activity.reason == REASON_CONDITION && sample->access && !sample->hold &&
        census_identify(locks_census(locks), sample, suspect).row)
        activity.reason = REASON_LOCK;
    return activity;
}

LockId locks_identify(Locks *locks, const SampleKey *sample, const Suspect *suspect)
{
    return census_identify(locks_census(locks), sample, suspect);
}

bool locks_may_identify(Locks *locks, const SampleKey *sample)
{
    return sample->hold || activity_may_be_lock(locks->sources.activities, sample);
}

const CacheLine *locks_line(Locks *locks, const SampleKey *sample, unsigned size)
{
    if (!locks->lines || cache_lines_size(locks->lines) != size) {
        cache_lines_free(locks->lines);
        locks->lines = cache_lines_new(&locks->sources, size);
    }
    return cache_lines_find(locks->lines, sample);
}
