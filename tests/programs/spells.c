/*
 * spells TIME RECORDING: prints the counts of `wait` and `on-cpu` in a window of --time, by the
 * millisecond: tid, kind, cpu, start, samples and period, and then the positions of the location
 * and its callers.
 */
#include "profile/slices.h"
#include "read/read.h"

#include <inttypes.h>
#include <stdio.h>

static void print_position(const Profile *profile, LocationId location)
{
    if (location)
        printf(" %" PRIu64, profile_location(profile, location)->position);
}

static void print_count(const Profile *profile, const Count *count)
{
    const SampleKey *key = &count->key;
    const Event *event = profile_event(profile, key->event);
    if (event->kind != EVENT_WAIT && !g_str_equal(event->name, ON_CPU_EVENT))
        return;
    const char *kind = event->kind != EVENT_WAIT       ? "running"
                       : key->flags & SAMPLE_PREEMPTED ? "preempted"
                                                       : "asleep";
    printf("%d %s %d %" PRIu64 " %" PRIu64 " %" PRIu64, profile_thread(profile, key->thread)->tid,
           kind, key->cpu, profile->origin.start + key->time * MILLISECOND, count->amount.samples,
           count->amount.period);
    print_position(profile, key->location);
    Stack stack = profile_stack(profile, key->stack);
    for (uint32_t i = 0; i < stack.depth; i++)
        print_position(profile, stack.frames[i]);
    putchar('\n');
}

int main(int count, char **arguments)
{
    g_autoptr(ImageStore) store = image_store_new(&(ImageSearch){0}, NULL);
    ReadRequest request = {.keep = KEEP_ALL & ~KEEP_HOLDERS, .interval = 1, .store = store};
    const Option *time = &read_options[0];
    if (count != 3 || !time->parse(arguments[1], &request.options.time, NULL))
        return 2;
    g_autoptr(Profile) profile = read_profile(arguments[2], &request, NULL);
    if (!profile)
        return 1;
    for (uint32_t i = 0; i < profile->counts.count; i++)
        print_count(profile, profile_count(profile, i));
    return 0;
}
