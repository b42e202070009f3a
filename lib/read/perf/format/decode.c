#include "read/perf/format/decode.h"

static void decode_switch(const Recording *recording, const Record *record, Switch *change)
{
    recording_trailer(recording, record, &change->who);
    change->kind = !(record->misc & MISC_SWITCH_OUT)      ? SWITCH_IN
                   : record->misc & MISC_SWITCH_PREEMPTED ? SWITCH_PREEMPTED
                                                          : SWITCH_ASLEEP;
}

/* The trailer names the thread that wrote the record, which for a fork is the parent. */
static void decode_fork_or_exit(const Recording *recording, Record *record, Switch *change)
{
    recording_trailer(recording, record, &change->who);
    change->kind = record->type == RECORD_EXIT ? SWITCH_EXIT : SWITCH_BIRTH;
    change->who.pid = (int32_t)cursor_u32(&record->body);
    cursor_skip(&record->body, sizeof(uint32_t)); /* the parent's */
    change->who.tid = (int32_t)cursor_u32(&record->body);
}

static void decode_user_chain(const Recording *recording, Record *record, UserChain *user)
{
    recording_trailer(recording, record, &user->who);
    user->cookie = cursor_u64(&record->body);
    user->chain = cursor_take(&record->body, cursor_u64(&record->body), sizeof(uint64_t));
}

__attribute__((flatten)) void decode_record(const Recording *recording, Record *record,
                                            Decoded *decoded)
{
    switch (record->type) {
    case RECORD_SAMPLE:
        decoded->kind =
            sample_parse(recording, record, &decoded->sample) ? DECODED_SAMPLE : DECODED_UNREADABLE;
        break;
    case RECORD_SWITCH:
    case RECORD_SWITCH_CPU_WIDE:
        decoded->kind = DECODED_SWITCH;
        decode_switch(recording, record, &decoded->change);
        break;
    case RECORD_FORK:
    case RECORD_EXIT:
        decoded->kind = DECODED_SWITCH;
        decode_fork_or_exit(recording, record, &decoded->change);
        break;
    case RECORD_CALLCHAIN_DEFERRED:
        decoded->kind = DECODED_USER_CHAIN;
        decode_user_chain(recording, record, &decoded->user_chain);
        break;
    default:
        decoded->kind = record->type == RECORD_FINISHED_ROUND ? DECODED_ROUND_END : DECODED_OTHER;
    }
}
