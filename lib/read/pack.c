/* Packs as an input format. */
#include "pack/pack.h"
#include "base/error.h"
#include "read/format.h"

static bool read_pack(const Input *input, const ReadRequest *request, Profile *profile,
                      GError **error)
{
    if (time_range_is_set(&request->options.time))
        return failure(error, "%s: a pack keeps no times; give --time to hotlock-pack instead",
                       input->name);
    profile->kept |= request->keep_for_locks;
    if (pack_read(input->fd, input->size, profile, error))
        return true;
    g_prefix_error(error, "%s: ", input->name);
    return false;
}

const InputFormat pack_format = {pack_recognises, read_pack};
