/* The text beside a run, and pasted throughput all the way to its tables. */
#include "fuzz.h"

#include "runs/figures.h"
#include "view/diff/diff.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    g_autoptr(Output) output = output_new((const char *)bytes, size);
    g_auto(RunFigures) figures = figures_of_output(output, NULL), packed = NO_FIGURES;
    g_assert(!isinf(figures.score.throughput) && !(figures.score.throughput < 0));
    g_autofree char *text = figures_text(&figures);
    figures_adapt(&packed, &(Origin){.run_output = text}, NULL);
    g_assert(!islessgreater(packed.score.throughput, figures.score.throughput));

    auto_fd int fd = memfd_create("input", MFD_CLOEXEC);
    g_assert_cmpint(write(fd, bytes, size), ==, (ssize_t)size);
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
    g_autoptr(ImageStore) store = image_store_new(&(ImageSearch){0}, NULL);
    g_autoptr(GError) error = NULL;
    g_autoptr(Result) result = view_diff(
        (const char *[]){path}, 1, &(DiffOptions){.fail_if.is_set = true},
        &(View){.wants = WANT_PEOPLE}, &(ReadRequest){.options.jobs = 1, .store = store}, &error);
    g_assert(!result != !error);
    return 0;
}
