/* The files of a recorded process that is still running, which may be in a container. */
#pragma once

#include "profile/profile.h"

/* `path` as the process sees it. To be freed. */
char *process_path(int32_t pid, const char *path);

/* The "/proc/PID/root" of a file that was opened through a process, to be freed; else NULL. */
char *process_root_of(const char *path);

/* Adds names for the file that it mapped from `path`, which work even if that has been deleted. */
void process_add_mapped(GPtrArray *paths, int32_t pid, const char *path);

/* The id that it has in its own namespace; zero if there is no such process. */
int32_t process_own_id(int32_t pid);
