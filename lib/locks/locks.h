/* One profile's locks and cache lines, each worked out when first asked for: see answers.h. */
#pragma once

#include "blame/blame.h"

/* Lists of paths, or NULL. */
typedef struct {
    char **catalogues;
    char **names;
} LockFiles;

typedef struct Catalogue Catalogue;

/* The built-in catalogue with what the files add. They are noted in `inputs`. */
Catalogue *lock_files_catalogue(const LockFiles *files, FileSet *inputs, GError **error);

typedef struct Locks Locks;

/* Labels go to `strings`. Fails if one of the files cannot be used. */
Locks *locks_new(const Profile *profile, Images *images, Callers *callers, Blame *blame,
                 StringPool *strings, const LockFiles *files, FileSet *inputs, GError **error);
void locks_free(Locks *locks);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Locks, locks_free)
