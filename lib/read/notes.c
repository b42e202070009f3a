#include "read/notes.h"

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>

static const char last_line[] = " hotlock notes\n";

enum { DIGITS = 16, TAIL_SIZE = DIGITS + sizeof last_line - 1, LARGEST_NOTES = 16 << 20 };

static const char *const marker_names[] = {"", "sleep", "wake", "word", "futex", "syscall"};

const char *marker_name(Marker marker)
{
    return marker_names[marker];
}

Marker notes_marker(GKeyFile *notes, const char *event)
{
    g_autofree char *name = g_key_file_get_string(notes, NOTES_MARKERS, event, NULL);
    for (Marker marker = 0; name && marker < G_N_ELEMENTS(marker_names); marker++)
        if (g_str_equal(name, marker_names[marker]))
            return marker;
    return MARKER_NONE;
}

/* Zero if the file has none. */
static uint64_t notes_length(int fd, uint64_t size)
{
    char tail[TAIL_SIZE + 1] = {0};
    uint64_t length;
    if (size < TAIL_SIZE || file_read_at(fd, tail, TAIL_SIZE, size - TAIL_SIZE) != TAIL_SIZE ||
        !g_str_equal(tail + DIGITS, last_line))
        return 0;
    tail[DIGITS] = '\0';
    return text_to_whole(tail, 16, &length) && length <= MIN(size - TAIL_SIZE, LARGEST_NOTES)
               ? length
               : 0;
}

GKeyFile *notes_read(int fd, uint64_t size)
{
    size_t length = notes_length(fd, size);
    g_autofree char *text = g_malloc(length);
    g_autoptr(GKeyFile) notes = g_key_file_new();
    bool is_read = length &&
                   file_read_at(fd, text, length, size - TAIL_SIZE - length) == (ssize_t)length &&
                   g_utf8_validate_len(text, length, NULL) &&
                   g_key_file_load_from_data(notes, text, length, G_KEY_FILE_NONE, NULL);
    return is_read ? g_steal_pointer(&notes) : NULL;
}

bool notes_append(GKeyFile *notes, const char *path, GError **error)
{
    size_t length;
    g_autofree char *text = g_key_file_to_data(notes, &length, NULL);
    auto_fd int fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
    return (fd >= 0 && dprintf(fd, "%s%0*zx%s", text, DIGITS, length, last_line) > 0) ||
           failure(error, "%s: %s", path, g_strerror(errno));
}
