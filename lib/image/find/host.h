/* What this machine has in common with the one that a profile was recorded on. */
#pragma once

#include "profile/profile.h"

#include <time.h>

/* Whether the profile names a host or an architecture that is not this machine's. */
bool host_is_foreign(const Origin *origin);

/* Whether it names this host and kernel release, and was not written before this boot. */
bool host_is_same_boot(const Origin *origin);

/* The build id of a loaded module, or with NULL of the running kernel; unknown if unreadable. */
BuildId host_kernel_build_id(const char *module);

/* When the recording was last written, as exactly as can be told; zero if unknown. */
struct timespec origin_written_at(const Origin *origin);
