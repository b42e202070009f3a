/* A row's identity leads back to exactly its samples, whatever is then asked about them. */
#include "analysis/branches.h"
#include "analysis/groups.h"
#include "analysis/open.h"
#include "unit.h"

static double period_of(const Groups *groups)
{
    double period = 0;
    for (guint i = 0; i < groups->groups->len; i++)
        period += sum_value(groups_at(groups, i)->period);
    return period;
}

static double period_of_roots(const CallTree *tree, EventId event)
{
    g_autoptr(Paths) paths = paths_new(tree, event, TO_CALLEES);
    g_autoptr(GArray) roots = branches_at_root(paths, NULL);
    double period = 0;
    for (guint i = 0; i < roots->len; i++)
        period += (double)g_array_index(roots, Branch, i).total.period;
    return period;
}

static void check_row(Analysis *analysis, const Groups *groups, const Group *group)
{
    const char *keys[MOST_KEYS + 1] = {NULL};
    g_auto(GStrv) where = NULL;
    for (size_t i = 0; i < groups->key_count; i++)
        where = g_environ_setenv(where, keys[i] = groups->keys[i]->name, group->values[i], TRUE);
    char *events[] = {(char *)profile_event(analysis->profile, group->event)->name, NULL};
    Query within = {.filters = {events, .where = where}};
    assert_ptr_equal(groups_within(groups, groups, group), group);

    g_autoptr(Groups) same = groups_by(analysis, &within, keys, NULL);
    assert_int_equal(same->groups->len, 1);
    assert_memory_equal(groups_at(same, 0)->values, group->values, sizeof group->values);
    assert_int_equal(same->totals[group->event].period, groups->totals[group->event].period);

    g_autoptr(Groups) lines = groups_by(analysis, &within, (const char *[]){"line", NULL}, NULL);
    g_autoptr(CallTree) tree = call_tree_new(analysis, &within, TREE_BY_FUNCTION, NULL);
    assert_true(fabs(period_of(lines) - sum_value(group->period)) < 1);
    assert_true(fabs(period_of_roots(tree, group->event) - sum_value(group->period)) <= 1);
}

static void a_row_stands_for_its_samples(UNUSED_STATE)
{
    static const char *const key_lists[][3] = {
        {"image", "symbol"}, {"stall"}, {"field"}, {"tid", "caller"}, {"lock", "caller"},
    };
    g_autoptr(ImageStore) store = image_store_new(&(ImageSearch){0}, NULL);
    ReadRequest request = {.keep = KEEP_ALL, .store = store, .inputs = image_store_inputs(store)};
    g_autoptr(Profile) profile =
        profile_open((const char *[]){"packs/1.hotlock"}, 1, &request, &(LockFiles){0}, NULL);
    assert_non_null(profile);
    g_autoptr(Analysis) analysis = analysis_new(profile, store, 1);
    for (size_t i = 0; i < G_N_ELEMENTS(key_lists); i++) {
        g_autoptr(Groups) groups = groups_by(analysis, &(Query){0}, key_lists[i], NULL);
        assert_true(groups->groups->len > 1);
        for (guint row = 0; row < groups->groups->len; row++)
            check_row(analysis, groups, groups_at(groups, row));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_row_stands_for_its_samples)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
