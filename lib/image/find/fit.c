#include "image/find/fit.h"

#include "image/elf_image.h"

/*
 * About one address in four starts an x86 instruction by chance. In the right file nearly all do,
 * but a jump over a prefix, data among the code or a stray word in a stack can make a few miss.
 */
enum { MOST_TRIED = 32, FEWEST_MISSES = 2, MISSES_ONE_IN = 3 };

/* Decoding takes the time, so hits without a miss end the trial early. */
enum { CONVINCING_HITS = 8 };

typedef enum { UNTOLD, HIT, MISS } Outcome;

static Outcome try_address(Image *image, uint64_t address)
{
    const GElf_Phdr *segment = elf_file_segment_at(image_elf_file(image), address);
    if (!segment || !(segment->p_flags & PF_X))
        return MISS;
    const Function *function = image_function(image, image_symbol_at(image, address));
    const Instruction *holder = function ? function_instruction_at(function, address) : NULL;
    if (!holder)
        return UNTOLD;
    if (holder->address == address)
        return HIT;
    /* After bytes that the decoder does not know, it may be out of step itself. */
    for (uint32_t before = 0; before <= holder->index; before++)
        if (function_flow(function, before) == FLOW_UNKNOWN)
            return UNTOLD;
    return MISS;
}

static Outcome try_location(const Search *search, Image *image, const Location *location)
{
    uint64_t address = location->position + image->shift;
    if (search->module->kind == MODULE_FILE &&
        !elf_file_address_of(image_elf_file(image), location->position, &address))
        return MISS;
    return try_address(image, address);
}

/* The sampled locations, or where there are none the return addresses, which are less sure. */
static GPtrArray *locations_to_try(const Search *search)
{
    const GArray *ids = survey_locations(search->survey, search->image->module);
    GPtrArray *locations = g_ptr_array_new();
    for (int pass = 0; pass < 2 && !locations->len; pass++) {
        for (guint i = 0; ids && i < ids->len; i++) {
            const Location *location =
                profile_location(search->profile, g_array_index(ids, LocationId, i));
            if (pass || !(location->flags & LOCATION_RETURN))
                g_ptr_array_add(locations, (void *)location);
        }
    }
    return locations;
}

bool samples_fit(const Search *search, const ElfFile *file, uint64_t shift)
{
    g_autofree char *path = module_file_path(search->module);
    Image trial =
        image_on_trial(search->image, store_elf_backing(search->store, (ElfFile *)file, path));
    trial.shift = shift;
    g_autoptr(GPtrArray) locations = locations_to_try(search);
    size_t outcomes[MISS + 1] = {0}, count = MIN(locations->len, MOST_TRIED);
    for (size_t i = 0; i < count && (outcomes[MISS] || outcomes[HIT] < CONVINCING_HITS); i++)
        outcomes[try_location(search, &trial, locations->pdata[i * locations->len / count])]++;
    return outcomes[MISS] < FEWEST_MISSES ||
           outcomes[MISS] * MISSES_ONE_IN < outcomes[MISS] + outcomes[HIT];
}
