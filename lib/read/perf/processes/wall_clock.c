#include "read/perf/processes/wall_clock.h"

#include "base/file.h"
#include "image/find/host.h"

#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/syscall.h>

/* The times of files advance only at each timer tick. */
#define TICK (SECOND / 100)

/* Longer than any real clock has run. Sums of such times cannot overflow. */
#define LONGEST_TIME (SECOND << 30)

static int64_t bounded(uint64_t time)
{
    return (int64_t)MIN(time, LONGEST_TIME);
}

/* How far two clocks may part over a time: NTP changes the rate by at most 1 in 2,000. */
static int64_t drift(int64_t time)
{
    return ABS(time) / 2000;
}

static int64_t now_by(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return now.tv_sec * SECOND + now.tv_nsec;
}

WallClock wall_clock_new(const Recording *recording, TimeSpan span)
{
    const Origin *origin = &recording->profile->origin;
    const Attr *attr = recording->attrs->pdata[0];
    WallClock clock = {recording, span};
    clock.has_boot_clock =
        recording->has_times && !attr->has_own_clock && host_is_same_boot(origin);
    if (!origin->written_at)
        return clock;
    clock.file = host_file_of(recording->input->fd);
    /* A copy is written in less time than was recorded, unless it was given the original's time. */
    int64_t writing = clock.file.modified_at - clock.file.born_at;
    clock.is_original = writing < 0 || writing >= bounded(span.last - span.first) - TICK;
    if (clock.file.modified_at % SECOND == 0) /* tar and scp drop the fraction */
        clock.file.modified_at += SECOND;
    return clock;
}

/*
 * No system call reads the clock that perf uses. So this watches its own mappings, of which the
 * buffer is the first, and takes the time of that record. Zero if the kernel refuses.
 */
static int64_t read_perf_clock(void)
{
    struct perf_event_attr attr = {PERF_TYPE_SOFTWARE,     sizeof attr,
                                   PERF_COUNT_SW_DUMMY,    .sample_type = PERF_SAMPLE_TIME,
                                   .exclude_kernel = true, .mmap_data = true,
                                   .sample_id_all = true};
    auto_fd int fd = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
    size_t page = (size_t)getpagesize();
    uint8_t *buffer = mmap(NULL, 2 * page, PROT_READ, MAP_SHARED, fd, 0);
    if (buffer == MAP_FAILED)
        return 0;
    Cursor records = cursor_over(buffer + page, page, false);
    Record record;
    int64_t time = 0;
    if (record_take(&records, UINT32_MAX, &record) && record.type == RECORD_MMAP) {
        Cursor trailer = cursor_ahead(record.body, cursor_left(&record.body) - sizeof time);
        time = bounded(cursor_u64(&trailer));
    }
    munmap(buffer, 2 * page);
    return time;
}

/* A recording from an earlier boot, or a sleep since, only makes this bound later than need be. */
static bool is_after_by_boot(WallClock *clock, int64_t time_of_day, int64_t moment)
{
    /* The monotonic clock is near enough to perf's for most questions, and far quicker to read. */
    int64_t now = now_by(CLOCK_REALTIME), uptime = now_by(CLOCK_MONOTONIC);
    int64_t latest = now - uptime + moment, error = SECOND + drift(uptime);
    if (time_of_day < latest - error)
        return false;
    if (!clock->has_asked_kernel) {
        int64_t perf_now = read_perf_clock();
        clock->boot = perf_now ? now_by(CLOCK_REALTIME) - perf_now : 0;
        clock->has_asked_kernel = true;
    }
    latest = clock->boot ? clock->boot + moment + TICK + drift(now - latest) : latest + error;
    /* A time before perf made its file shows that this is not the recording's clock after all. */
    bool is_possible = !clock->is_original || clock->file.born_at > clock->file.modified_at ||
                       latest >= clock->file.born_at;
    return is_possible && time_of_day > latest;
}

bool wall_clock_is_after(WallClock *clock, int64_t time_of_day, uint64_t moment)
{
    const Recording *recording = clock->recording;
    /* What was mapped before perf started has no time. */
    int64_t time = bounded(MAX(moment, clock->span.first));
    if (recording->has_times && recording->reference.time_of_day) {
        int64_t since = time - bounded(recording->reference.moment);
        return time_of_day - since - TICK - drift(since) >
               (int64_t)MIN(recording->reference.time_of_day, INT64_MAX);
    }
    int64_t left = recording->has_times ? MAX(bounded(clock->span.last) - time, 0) : 0;
    if (clock->file.inode && time_of_day > clock->file.modified_at - left + TICK + drift(left))
        return true;
    return clock->has_boot_clock && is_after_by_boot(clock, time_of_day, time);
}

bool wall_clock_is_after_end(WallClock *clock, int64_t time_of_day, int64_t delay)
{
    if (clock->file.inode && time_of_day > clock->file.modified_at)
        return true;
    return !clock->is_original && wall_clock_is_after(clock, time_of_day - delay, clock->span.last);
}
