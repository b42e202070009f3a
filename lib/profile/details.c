#include "profile/details.h"

#include "base/cursor.h"
#include "base/leb128.h"

enum { PART_SIZE = 1 << 18 };

typedef struct {
    uint32_t sum; /* among the keys */
    ThreadId thread;
    int32_t cpu;
    uint32_t time;
    Amount amount;
} Detail;

struct Details {
    Interner keys;    /* SampleKey */
    Interner recent;  /* Detail: the last part */
    GPtrArray *parts; /* GBytes: the others, as LEB128 numbers */
};

Details *details_new(void)
{
    Details *details = g_new(Details, 1);
    interner_init(&details->keys, sizeof(SampleKey), sizeof(SampleKey));
    interner_init(&details->recent, offsetof(Detail, amount), sizeof(Detail));
    details->parts = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    return details;
}

void details_free(Details *details)
{
    if (!details)
        return;
    g_ptr_array_unref(details->parts);
    interner_clear(&details->recent);
    interner_clear(&details->keys);
    g_free(details);
}

static const Detail *recent_at(const Details *details, uint32_t index)
{
    return interner_item(&details->recent, index);
}

/* The indexes of the recent details in order of their sums, in which they compress best. */
static uint32_t *recent_in_order(const Details *details)
{
    g_autofree uint32_t *next = g_new0(uint32_t, (size_t)details->keys.count + 1);
    uint32_t *order = g_new(uint32_t, details->recent.count);
    for (uint32_t i = 0; i < details->recent.count; i++)
        next[recent_at(details, i)->sum + 1]++;
    for (uint32_t sum = 1; sum < details->keys.count; sum++)
        next[sum] += next[sum - 1];
    for (uint32_t i = 0; i < details->recent.count; i++)
        order[next[recent_at(details, i)->sum]++] = i;
    return order;
}

static GBytes *encode_recent(const Details *details)
{
    g_autofree uint32_t *order = recent_in_order(details);
    g_autoptr(GString) bytes = g_string_new(NULL);
    Detail last = {0};
    for (uint32_t i = 0; i < details->recent.count; i++) {
        Detail detail = *recent_at(details, order[i]);
        bool is_plain = detail.amount.samples == 1 && !detail.amount.weight;
        uint64_t numbers[] = {(uint64_t)(detail.sum - last.sum) << 1 | is_plain,
                              detail.thread,
                              (uint32_t)detail.cpu + 1,
                              detail.time ^ last.time,
                              detail.amount.period ^ last.amount.period,
                              detail.amount.samples,
                              detail.amount.weight};
        leb128_append(bytes, numbers, G_N_ELEMENTS(numbers) - 2 * is_plain);
        last = detail;
    }
    return g_bytes_new(bytes->str, bytes->len);
}

void details_add(Details *details, Count *counts, size_t size)
{
    if (details->recent.count + size > PART_SIZE) {
        g_ptr_array_add(details->parts, encode_recent(details));
        interner_empty(&details->recent);
    }
    Detail batch[COUNT_BATCH];
    size_t taken = 0;
    for (Count *count = counts; count < counts + size; count++) {
        if (!count_has_details(&count->key))
            continue;
        Detail detail = {0, count->key.thread, count->key.cpu, count->key.time, count->amount};
        count->key.thread = count->key.time = 0;
        count->key.cpu = UNKNOWN_ID;
        detail.sum = interner_add(&details->keys, &count->key, sizeof count->key);
        batch[taken++] = detail;
    }
    interner_prefetch(&details->recent, batch, sizeof *batch, taken);
    for (const Detail *more = batch; more < batch + taken; more++) {
        Detail *detail = interner_get(&details->recent, more, offsetof(Detail, amount));
        amount_add(&detail->amount, more->amount);
    }
}

void details_renumber_locations(Details *details, const LocationId *ids)
{
    for (uint32_t i = 0; i < details->keys.count; i++) {
        SampleKey *key = interner_item(&details->keys, i);
        key->location = ids[key->location];
    }
}

uint32_t details_part_count(const Details *details)
{
    return details->parts->len + 1;
}

void details_read_part(const Details *details, uint32_t part, GArray *counts)
{
    g_autoptr(GBytes) bytes = part < details->parts->len ? g_bytes_ref(details->parts->pdata[part])
                                                         : encode_recent(details);
    Cursor unread = cursor_over(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), false);
    g_array_set_size(counts, 0);
    Count last = {0};
    for (uint32_t sum = 0; cursor_left(&unread);) {
        uint64_t first = cursor_leb128(&unread);
        Count count = {*(const SampleKey *)interner_item(&details->keys, sum += first >> 1)};
        count.key.thread = (ThreadId)cursor_leb128(&unread);
        count.key.cpu = (int32_t)(cursor_leb128(&unread) - 1);
        count.key.time = (uint32_t)cursor_leb128(&unread) ^ last.key.time;
        count.amount.period = cursor_leb128(&unread) ^ last.amount.period;
        count.amount.samples = first & 1 ? 1 : cursor_leb128(&unread);
        count.amount.weight = first & 1 ? 0 : cursor_leb128(&unread);
        g_array_append_val(counts, count);
        last = count;
    }
}
