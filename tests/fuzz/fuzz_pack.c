#include "fuzz.h"

#include "analysis/open.h"
#include "view/view.h"

/* A pack brings its own code and symbols, so what is made of them is tried as well. */
static void ask_questions(int fd, ImageStore *store)
{
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
    ReadRequest request = {.options.jobs = 1, .keep = KEEP_ALL, .store = store};
    g_autoptr(Profile) profile =
        profile_open((const char *[]){path}, 1, &request, &(LockFiles){0}, NULL);
    for (ViewKind kind = VIEW_TABLE; profile && kind <= VIEW_ANNOTATE; kind++) {
        g_autoptr(Analysis) analysis = analysis_new(profile, store, 1);
        View view = {kind, .query.with_inlined = true, .wants = WANT_PEOPLE};
        result_free(view_answer(analysis, &view, NULL));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    g_autoptr(ImageStore) store = image_store_new(&(ImageSearch){0}, NULL);
    auto_fd int fd = fuzz_file(bytes, size);
    if (pack_format.recognises(cursor_over(bytes, size, false)))
        ask_questions(fd, store);
    return 0;
}
