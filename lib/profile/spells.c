#include "profile/spells.h"

enum { LONGEST_LEB128 = 10 };

ThreadSpells *profile_add_thread_spells(Profile *profile, int32_t pid, int32_t tid, uint32_t input)
{
    ThreadSpells *thread = g_new(ThreadSpells, 1);
    *thread = (ThreadSpells){pid, tid, input, .bytes = g_byte_array_new()};
    g_ptr_array_add(profile->spells, thread);
    return thread;
}

void thread_spells_free(void *thread)
{
    g_byte_array_unref(((ThreadSpells *)thread)->bytes);
    g_free(thread);
}

static uint8_t *put_leb128(uint8_t *at, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        *at++ = (uint8_t)number | 0x80;
    *at++ = (uint8_t)number;
    return at;
}

static uint32_t add_key(Profile *profile, SampleKey key)
{
    key.cpu = UNKNOWN_ID; /* or there would be a key for each */
    key.time = 0;
    return interner_add(&profile->spell_keys, &key, sizeof key);
}

void profile_add_tick(Profile *profile, Tick tick, SampleKey key)
{
    if (tick.kind == TICK_NONE)
        return;
    tick.key = add_key(profile, key);
    g_array_append_val(profile->ticks, tick);
}

void profile_add_spell(Profile *profile, ThreadSpells *thread, const Spell *spell)
{
    uint8_t bytes[4 * LONGEST_LEB128], *end = bytes;
    end = put_leb128(end, spell->start - thread->last_end);
    end = put_leb128(end, spell->end - spell->start);
    end = put_leb128(end, (uint64_t)((uint32_t)spell->cpu + 1) * SPELL_KINDS + spell->kind);
    end = put_leb128(end, add_key(profile, spell->at));
    g_byte_array_append(thread->bytes, bytes, (guint)(end - bytes));
    thread->last_end = spell->end;
}

SpellIterator spells_of(const Profile *profile, const ThreadSpells *thread)
{
    return (SpellIterator){profile, cursor_over(thread->bytes->data, thread->bytes->len, false)};
}

bool spells_next(SpellIterator *iterator, Spell *spell)
{
    Cursor *unread = &iterator->unread;
    if (!cursor_left(unread))
        return false;
    spell->start = iterator->last_end + cursor_leb128(unread);
    spell->end = iterator->last_end = spell->start + cursor_leb128(unread);
    uint64_t cpu_and_kind = cursor_leb128(unread);
    spell->kind = cpu_and_kind % SPELL_KINDS;
    spell->cpu = (int32_t)(cpu_and_kind / SPELL_KINDS - 1);
    spell->key = (uint32_t)cursor_leb128(unread);
    spell->at = *profile_spell_key(iterator->profile, spell->key);
    return true;
}
