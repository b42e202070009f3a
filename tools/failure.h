/* Fallible functions report a GError whose code is the exit status that it calls for. */
#pragma once

#include <glib.h>
#include <stdbool.h>

enum { STATUS_DONE, STATUS_FAILED, STATUS_USAGE, STATUS_THRESHOLD };

#define TOOL_ERROR g_quark_from_static_string("hotlock-tool")

static inline bool failed(void)
{
    return false;
}

/* These yield false, so that a function can `return failure(error, ...)`. */
#define failure(error, ...) (g_set_error(error, TOOL_ERROR, STATUS_FAILED, __VA_ARGS__), failed())
#define misuse(error, ...) (g_set_error(error, TOOL_ERROR, STATUS_USAGE, __VA_ARGS__), failed())
