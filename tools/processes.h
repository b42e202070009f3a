/* Families of processes, as /proc shows them. */
#pragma once

#include <glib.h>
#include <sys/types.h>

/* The living among `roots` and all their descendants, as an array of pid_t. */
GArray *processes_under(const pid_t *roots, size_t count);
