#include "read/perf/processes/spaces.h"
#include "unit.h"

enum { ADDRESSES = 64, VERSIONS = 2000 };

static uint32_t mapping_at(const Spaces *spaces, SpaceId space, uint64_t address)
{
    const Extent *extent = spaces_floor(spaces, space, address);
    return extent && address < extent->end ? extent->mapping : 0;
}

/* Each version grows from a random earlier one, and is compared with a plain array at the end. */
static void every_version_stays_as_it_was(UNUSED_STATE)
{
    g_autoptr(GRand) dice = g_rand_new_with_seed(7);
    g_autoptr(Spaces) spaces = spaces_new();
    SpaceId ids[VERSIONS] = {0};
    uint16_t truth[VERSIONS][ADDRESSES] = {{0}};
    for (int version = 1; version < VERSIONS; version++) {
        int parent = g_rand_int_range(dice, MAX(version - 4, 0), version);
        int start = g_rand_int_range(dice, 0, ADDRESSES), size = g_rand_int_range(dice, 0, 12);
        int end = MIN(start + size, ADDRESSES);
        ids[version] = spaces_map(spaces, ids[parent], (Extent){start, end, version});
        for (int at = 0; at < ADDRESSES; at++)
            truth[version][at] = at >= start && at < end ? version : truth[parent][at];
    }
    for (int version = 0; version < VERSIONS; version++)
        for (int at = 0; at < ADDRESSES; at++)
            assert_int_equal(mapping_at(spaces, ids[version], at), truth[version][at]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_version_stays_as_it_was)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
