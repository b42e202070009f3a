#include "profile/moments.h"

#include "base/leb128.h"

enum { PART_SIZE = 8 << 10, LONGEST_MOMENT = 64 };

static void part_free(void *part)
{
    g_string_free(part, TRUE);
}

ThreadMoments *thread_moments_new(int32_t pid, int32_t tid)
{
    ThreadMoments *thread = g_new(ThreadMoments, 1);
    *thread = (ThreadMoments){pid, tid, .namings = g_array_new(FALSE, FALSE, sizeof(Naming)),
                              g_ptr_array_new_with_free_func(part_free)};
    return thread;
}

void thread_moments_free(void *thread)
{
    g_ptr_array_unref(((ThreadMoments *)thread)->parts);
    g_array_unref(((ThreadMoments *)thread)->namings);
    g_free(thread);
}

void thread_moments_add(ThreadMoments *thread, const StoredMoment *moment)
{
    uint64_t numbers[] = {moment->start - thread->last_start, moment->length, moment->channel,
                          moment->key,
                          (uint64_t)((uint32_t)moment->cpu + 1) * MOMENT_KINDS + moment->kind};
    GPtrArray *parts = thread->parts;
    if (!parts->len || ((GString *)parts->pdata[parts->len - 1])->len > PART_SIZE - LONGEST_MOMENT)
        g_ptr_array_add(parts, g_string_sized_new(parts->len ? PART_SIZE - 1 : 0));
    leb128_append(parts->pdata[parts->len - 1], numbers, G_N_ELEMENTS(numbers));
    GArray *namings = thread->namings;
    if (!namings->len || g_array_index(namings, Naming, namings->len - 1).thread != moment->thread)
        g_array_append_vals(namings, &(Naming){moment->start, moment->thread}, 1);
    thread->last_start = moment->start;
    thread->count++;
}

const StoredMoment *moments_next(MomentIterator *iterator)
{
    if (!cursor_left(&iterator->unread)) {
        if (iterator->next_part == iterator->parts->len)
            return NULL;
        const GString *part = iterator->parts->pdata[iterator->next_part++];
        iterator->unread = cursor_over(part->str, part->len, false);
    }
    Cursor unread = iterator->unread;
    StoredMoment *moment = &iterator->moment;
    moment->start += cursor_leb128(&unread);
    moment->length = cursor_leb128(&unread);
    moment->channel = cursor_leb128(&unread);
    moment->key = (uint32_t)cursor_leb128(&unread);
    uint64_t cpu_and_kind = cursor_leb128(&unread);
    moment->cpu = (int32_t)(cpu_and_kind / MOMENT_KINDS - 1);
    moment->kind = cpu_and_kind % MOMENT_KINDS;
    iterator->unread.at = unread.at;
    return moment;
}

uint32_t profile_add_moment_key(Profile *profile, SampleKey key)
{
    key.thread = key.cpu = key.time = 0;
    if (key.access && !(profile_access(profile, key.access)->flags & ACCESS_LOCK))
        key.access = 0;
    return interner_add(&profile->moment_keys, &key, sizeof key);
}

void profile_drop_moments(Profile *profile)
{
    g_clear_pointer(&profile->moments, g_ptr_array_unref);
    interner_empty(&profile->moment_keys);
    profile_add_moment_key(profile, (SampleKey){0});
}
