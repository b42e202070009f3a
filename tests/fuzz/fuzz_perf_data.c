#include "fuzz.h"

#include "holders/holders.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    g_autoptr(ImageStore) store = image_store_new(&(ImageSearch){0}, NULL);
    if (!perf_data_format.recognises(cursor_over(bytes, size, false)))
        return 0;
    g_autoptr(Profile) profile = fuzz_read(&perf_data_format, bytes, size, store);
    if (profile)
        holders_add(profile, &(HolderRequest){store, &(LockFiles){0}, 1}, NULL);
    return 0;
}
