/* The names and addresses of a running PostgreSQL's LWLocks, from its own memory. */
#pragma once

#include "record/process.h"

/*
 * Appends them in the form of a file of lock names. It changes nothing, and does not stop the
 * server. False with errno set if the memory may not be read, or is not as in versions 15 to 18.
 */
bool lwlocks_describe(Process *server, GString *names);
