#include "record/process.h"

static void add_region(Process *process, char *line)
{
    /* START-END rwxp OFFSET DEVICE INODE PATH */
    g_auto(GStrv) words = g_strsplit(line, " ", 6);
    if (g_strv_length(words) < 6 || strlen(words[1]) < 4)
        return;
    char *end;
    Region region = {g_ascii_strtoull(words[0], &end, 16)};
    region.end = g_ascii_strtoull(end + (*end == '-'), NULL, 16);
    region.offset = g_ascii_strtoull(words[2], NULL, 16);
    region.is_code = words[1][2] == 'x';
    region.is_shared = words[1][3] == 's';
    region.path = string_pool_keep(process->strings, g_strchug(words[5]));
    g_array_append_val(process->regions, region);
}

void process_init(Process *process, int pid)
{
    *process =
        (Process){pid, g_array_new(FALSE, FALSE, sizeof(Region)), .strings = string_pool_new(),
                  .profiles = g_ptr_array_new_with_free_func((GDestroyNotify)profile_free),
                  .views = g_ptr_array_new_with_free_func((GDestroyNotify)images_free)};
    process->program =
        g_file_read_link(string_pool_printf(process->strings, "/proc/%d/exe", pid), NULL);
    g_autofree char *maps = NULL;
    g_file_get_contents(string_pool_printf(process->strings, "/proc/%d/maps", pid), &maps, NULL,
                        NULL);
    g_auto(GStrv) lines = g_strsplit(maps ?: "", "\n", -1);
    for (char **line = lines; *line; line++)
        add_region(process, *line);
}

void process_clear(Process *process)
{
    g_ptr_array_unref(process->views);
    g_ptr_array_unref(process->profiles);
    image_store_free(process->store);
    string_pool_free(process->strings);
    g_free(process->program);
    g_array_unref(process->regions);
}

const Region *process_program_code(const Process *process)
{
    for (guint i = 0; i < process->regions->len; i++)
        if (process_region(process, i)->is_code &&
            g_strcmp0(process_region(process, i)->path, process->program) == 0)
            return process_region(process, i);
    return NULL;
}

const Region *process_libc_code(const Process *process)
{
    for (guint i = 0; i < process->regions->len; i++)
        if (process_region(process, i)->is_code &&
            strstr(process_region(process, i)->path, "/libc.so"))
            return process_region(process, i);
    return NULL;
}

/* The program can be read even after its file was replaced. */
Binary process_binary(Process *process, const Region *code)
{
    if (!code)
        return (Binary){0};
    const char *path =
        code == process_program_code(process)
            ? string_pool_printf(process->strings, "/proc/%d/exe", process->pid)
            : string_pool_printf(process->strings, "/proc/%d/root%s", process->pid, code->path);
    process->store = process->store ?: image_store_new(&(ImageSearch){0}, NULL);
    Profile *profile = profile_new(0);
    ModuleId module = profile_add_module(profile, &(Module){MODULE_FILE, "binary", path});
    Images *images = images_new(process->store, profile, profile->diagnostics);
    g_ptr_array_add(process->profiles, profile);
    g_ptr_array_add(process->views, images);
    /* A mapping starts at a page, which may be before its segment does. */
    uint64_t address;
    for (uint64_t at = 0; at < code->end - code->start; at += 1024)
        if (images_address(images, module, code->offset + at, &address))
            return (Binary){images_get(images, module), code->start + at - address};
    return (Binary){0};
}
