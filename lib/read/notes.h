/*
 * What hotlock-record learns beside the samples. It follows the end of the perf.data file, where
 * perf never looks: a key file, its length as 16 hexadecimal digits, and a last line to know it by.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* [recording] has start, end, output, lock-names and unseen. */
#define NOTES_RECORDING "recording"
/* A Marker's name by the address of a breakpoint, or by the name of a tracepoint. */
#define NOTES_MARKERS "markers"
/* A role by pid. */
#define NOTES_ROLES "roles"

/* What the samples of an event say that their thread is about to do. */
typedef enum {
    MARKER_NONE,
    MARKER_SLEEP,
    MARKER_WAKE,
    MARKER_WORD,    /* sleep while the word at its first argument has the value of its second */
    MARKER_FUTEX,   /* call futex(2), whose arguments are in place */
    MARKER_SYSCALL, /* make the system call that its registers say */
} Marker;

const char *marker_name(Marker marker);

/* The notes at the end of a file of `size` bytes, or NULL. */
GKeyFile *notes_read(int fd, uint64_t size);

/* MARKER_NONE unless the notes list the event. */
Marker notes_marker(GKeyFile *notes, const char *event);

bool notes_append(GKeyFile *notes, const char *path, GError **error);
