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

static bool add_holders(Profile *profile, const void *request, GError **error)
{
    return holders_add(profile, request, error);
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
    /* In a sum, one input without them would make the others' shares wrong. */
    HolderRequest holders = {request->store, lock_files, request->options.jobs,
                             count == 1 && !(request->keep & KEEP_HOLDERS)};
    Profile *profile =
        read_profiles(paths, count, &with_oracle, (Derivation){add_holders, &holders}, error);
    if (!profile)
        return NULL;
    find_outputs(profile, paths, count, request->inputs);
    profile_seal(profile);
    return profile;
}
