#include "analysis/open.h"

#include "holders/holders.h"
#include "locks/oracle.h"
#include "runs/beside.h"

/* A run's output counts as an input even where it is not read, and so is never overwritten. */
static void find_outputs(Profile *profile, const char *const *paths, size_t count, FileSet *inputs)
{
    for (size_t i = 0; i < count; i++) {
        g_autofree char *path = run_output_path(paths[i]);
        if (path)
            file_set_add_path(inputs, path);
        if (count == 1)
            profile->origin.output_path = string_pool_keep(profile->strings, path);
    }
}

typedef struct {
    ImageStore *store;
    const LockFiles *lock_files;
    unsigned jobs;
} Means;

static bool derive_events(Profile *profile, const void *data, GError **error)
{
    const Means *means = data;
    return holders_add(profile, means->store, means->lock_files, means->jobs, error);
}

Profile *profile_open(const char *const *paths, size_t count, const ReadRequest *request,
                      const LockFiles *lock_files, GError **error)
{
    g_autoptr(Catalogue) catalogue = lock_files_catalogue(lock_files, request->inputs, error);
    if (!catalogue)
        return NULL;
    CodeOracle oracle = lock_oracle(catalogue);
    ReadRequest with_oracle = *request;
    with_oracle.oracle = &oracle;
    Profile *profile = read_profiles(
        paths, count, &with_oracle,
        (Derivation){derive_events, &(Means){request->store, lock_files, request->options.jobs}},
        error);
    if (!profile)
        return NULL;
    find_outputs(profile, paths, count, request->inputs);
    profile_seal(profile);
    return profile;
}
