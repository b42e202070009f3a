/* The parsers of --lock-catalogue and --lock-names, and look-ups in what they accept. */
#include "fuzz.h"

#include "locks/catalogue.h"
#include "locks/names.h"

static void check_catalogue(const char *text)
{
    g_autoptr(Catalogue) catalogue = catalogue_new();
    g_autoptr(GError) error = NULL;
    g_assert_true(catalogue_extend(catalogue, "input", text, &error) == !error);
    g_auto(GStrv) words = g_strsplit_set(text, " \n", 16);
    for (char **word = words; *word; word++) {
        const Entry *entry = catalogue_find(catalogue, *word, SCOPE_ANY);
        g_assert_true((entry->role == ROLE_LOCK) == (entry->family && entry->phase));
        g_assert_cmpint(catalogue_hint(catalogue, *word).phase, <, PHASE_COUNT);
        catalogue_likely(catalogue, entry->family ?: catalogue_atomic(catalogue), *word);
    }
}

static void check_names(const char *text)
{
    g_autoptr(Names) names = names_new();
    g_autoptr(Profile) profile = profile_new(KEEP_ALL);
    if (!names_extend(names, "input", text, NULL))
        return;
    StringId mapping = string_pool_id(profile->strings, "/dev/zero (deleted)");
    for (uint64_t address = 1, offset = 0; address; address <<= 1) {
        Access access = {address, .mapping = mapping, .kind = MEMORY_SHARED};
        const NamedRange *range = names_find(names, profile, &access, &offset);
        uint64_t within = range && range->stride ? offset % range->stride : offset;
        g_assert_true(!range || (within < range->size && range->start + offset == address));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    g_autofree char *text = g_strndup((const char *)bytes, size);
    check_catalogue(text);
    check_names(text);
    return 0;
}
