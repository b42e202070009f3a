#include "analysis/own_line.h"

/* Compilers reach their headers by paths such as /usr/bin/../lib/gcc/.../include/c++/12. */
static bool is_in_library(SourceLine line)
{
    static const char *const parts[] = {"/usr/include/",    "/usr/local/include/", "/include/c++/",
                                        "/lib/gcc/",        "/lib/clang/",         "/rustc/",
                                        "/.cargo/registry/"};
    for (size_t i = 0; line.file && i < G_N_ELEMENTS(parts); i++)
        if (strstr(line.file, parts[i]))
            return true;
    return false;
}

InlineFrame library_call_at(Image *image, uint64_t address)
{
    if (!is_in_library(image_line_at(image, address)))
        return (InlineFrame){0};
    g_autoptr(GArray) frames = g_array_new(FALSE, FALSE, sizeof(InlineFrame));
    image_plain_inline_frames(image, address, frames);
    for (guint i = 0; i < frames->len; i++) {
        const InlineFrame *frame = &g_array_index(frames, InlineFrame, i);
        if (frame->call.file && !is_in_library(frame->call))
            return *frame;
    }
    return (InlineFrame){0};
}
