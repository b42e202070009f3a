#include "image/find/host.h"

#include "base/file.h"
#include "image/elf/elf_file.h"

#include <sys/utsname.h>

enum { LARGEST_NOTES = 1 << 16 };

static bool differs(const char *recorded, const char *here)
{
    return recorded && *recorded && strcmp(recorded, here) != 0;
}

bool host_is_foreign(const Origin *origin)
{
    struct utsname here;
    return uname(&here) != 0 || differs(origin->host, here.nodename) ||
           (differs(origin->architecture, here.machine) &&
            machine_from_name(origin->architecture) != machine_from_name(here.machine));
}

bool host_is_same_boot(const Origin *origin)
{
    struct utsname here;
    struct timespec uptime;
    if (host_is_foreign(origin) || uname(&here) != 0 || clock_gettime(CLOCK_BOOTTIME, &uptime) != 0)
        return false;
    return g_strcmp0(origin->host, here.nodename) == 0 &&
           g_strcmp0(origin->kernel_release, here.release) == 0 &&
           (!origin->written_at || origin->written_at >= time(NULL) - uptime.tv_sec - 1);
}

static Cursor take_padded(Cursor *notes, uint32_t size)
{
    Cursor field = cursor_take(notes, size, 1);
    cursor_skip(notes, -size % sizeof(uint32_t));
    return field;
}

BuildId host_kernel_build_id(const char *module)
{
    g_autofree char *path = module
                                ? g_strdup_printf("/sys/module/%s/notes/.note.gnu.build-id", module)
                                : g_strdup("/sys/kernel/notes");
    size_t size = 0;
    g_autofree char *bytes = file_read_regular(path, LARGEST_NOTES, &size, NULL);
    for (Cursor notes = cursor_over(bytes, size, false); cursor_left(&notes);) {
        uint32_t name_size = cursor_u32(&notes), id_size = cursor_u32(&notes);
        uint32_t type = cursor_u32(&notes);
        Cursor name = take_padded(&notes, name_size), id = take_padded(&notes, id_size);
        if (!id.failed && type == NT_GNU_BUILD_ID && name_size == sizeof ELF_NOTE_GNU &&
            memcmp(name.at, ELF_NOTE_GNU, name_size) == 0)
            return build_id_from(id.at, id_size);
    }
    return (BuildId){0};
}

struct timespec origin_written_at(const Origin *origin)
{
    /* A small program is rebuilt within the second, and often gets its old inode back. */
    struct stat status;
    if (!origin->written_at)
        return (struct timespec){0};
    if (origin->name && stat(origin->name, &status) == 0 && status.st_mtime == origin->written_at)
        return status.st_mtim;
    return (struct timespec){origin->written_at, 999999999};
}
