#include "analysis/analysis.h"
#include "fuzz.h"

/* A pack brings its own code and symbols, so what is made of them is tried as well. */
static void ask_questions(int fd, ImageStore *store)
{
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
    ReadRequest request = {.options.jobs = 1, .keep = KEEP_ALL, .store = store};
    g_autoptr(Analysis) analysis = analysis_open((const char *[]){path}, 1, &request, NULL);
    for (View view = VIEW_TABLE; analysis && view <= VIEW_ANNOTATE; view++)
        result_free(analysis_answer(
            analysis, &(Query){view, .wants = WANT_PEOPLE, .with_inlined = true}, NULL));
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    g_autoptr(ImageStore) store = image_store_new(&(ImageSearch){0}, NULL);
    auto_fd int fd = fuzz_file(bytes, size);
    if (pack_format.recognises(cursor_over(bytes, size, false)))
        ask_questions(fd, store);
    return 0;
}
