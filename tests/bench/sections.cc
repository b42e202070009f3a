// Critical sections of many shapes that time themselves. usage: sections MODE [SECONDS]
// For each function that runs under a lock it prints how long the lock was held for it, and how long
// others waited for that lock meanwhile, in nanoseconds. Readers share the waiting.
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <memory>
#include <mutex>
#include <random>
#include <shared_mutex>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#if __has_attribute(noipa)
#define APART __attribute__((noipa))
#else
#define APART __attribute__((noinline))
#endif
#define INLINE inline __attribute__((always_inline))

enum Job { COMPUTE, SLEEP, GLANCE, JOBS };
constexpr int MOST_THREADS = 6, SHARDS = 4;

static INLINE void work(long steps)
{
    for (long i = 0; i < steps; i++)
        __asm__ volatile("");
}

static INLINE long now()
{
    return std::chrono::steady_clock::now().time_since_epoch().count();
}

extern "C" {
APART void compute_long()
{
    work(4000000);
}

APART void sleep_long()
{
    std::this_thread::sleep_for(std::chrono::microseconds(1500));
    __asm__ volatile("");
}

APART void glance_often()
{
    work(12000);
}

APART void busy_outside()
{
    work(60000);
}
}

struct Span {
    long start, end;
    int lock, job;
};

// Each thread logs its waits and its sections, and the overlaps are added up at the end.
struct Log {
    std::vector<Span> waits, sections;
    long asked = 0;

    INLINE void ask() { asked = now(); }

    INLINE void got(int lock = 0) { waits.push_back({asked, now(), lock, 0}); }

    INLINE void run(Job job, int lock = 0)
    {
        got(lock);
        long start = now();
        (job == COMPUTE ? compute_long : job == SLEEP ? sleep_long : glance_often)();
        sections.push_back({start, now(), lock, job});
    }
};

class TicketLock
{
    std::atomic<unsigned> next{0}, serving{0};

  public:
    INLINE void lock()
    {
        unsigned ticket = next.fetch_add(1, std::memory_order_relaxed);
        while (serving.load(std::memory_order_acquire) != ticket)
            __asm__ volatile("");
    }

    INLINE void unlock()
    {
        serving.store(serving.load(std::memory_order_relaxed) + 1, std::memory_order_release);
    }
};

class YieldingLock
{
    std::atomic_flag flag = ATOMIC_FLAG_INIT;

  public:
    APART void lock()
    {
        while (flag.test_and_set(std::memory_order_acquire))
            std::this_thread::yield();
    }

    APART void unlock() { flag.clear(std::memory_order_release); }
};

struct Store {
    std::mutex mutex, outer;
    std::shared_mutex readers_and_writers;
    std::condition_variable news;
    TicketLock tickets;
    YieldingLock yielding;
    struct alignas(128) {
        std::mutex mutex;
    } shards[SHARDS];
};

// A guard whose two halves are functions of their own.
class Transaction
{
    std::mutex *mutex;

  public:
    APART explicit Transaction(Store &store) : mutex(&store.mutex) { mutex->lock(); }
    APART ~Transaction() { mutex->unlock(); }
};

APART static void with_guard(Store &store, Log &log, Job job, unsigned dice)
{
    std::lock_guard<std::mutex> guard(store.mutex);
    if (dice % 7 == 0) {
        log.got();
        return;
    }
    log.run(job);
    if (dice % 101 == 0)
        throw std::runtime_error("no such row");
}

APART static void with_transaction(Store &store, Log &log, Job job, unsigned)
{
    Transaction transaction(store);
    log.run(job);
}

APART static void with_try(Store &store, Log &log, Job job, unsigned dice)
{
    std::unique_lock<std::mutex> guard(store.mutex, std::try_to_lock);
    if (!guard && dice % 2) {
        busy_outside();
        return;
    }
    if (!guard)
        guard.lock();
    log.run(job);
}

APART static void with_nesting(Store &store, Log &log, Job job, unsigned dice)
{
    std::unique_lock<std::mutex> outer(store.outer, std::defer_lock);
    if (dice % 2)
        outer.lock();
    log.ask();
    std::lock_guard<std::mutex> inner(store.mutex);
    log.run(job);
}

APART static void with_readers(Store &store, Log &log, Job job, unsigned)
{
    if (job == GLANCE) {
        std::unique_lock<std::shared_mutex> guard(store.readers_and_writers);
        log.run(job);
    } else {
        std::shared_lock<std::shared_mutex> guard(store.readers_and_writers);
        log.run(job);
    }
}

APART static void with_condition(Store &store, Log &log, Job job, unsigned dice)
{
    std::unique_lock<std::mutex> guard(store.mutex);
    log.run(job);
    if (dice % 97 == 0) {
        log.asked = now() + 1000000;
        store.news.wait_for(guard, std::chrono::milliseconds(1));
        log.got();
    }
}

APART static void with_shards(Store &store, Log &log, Job job, unsigned dice)
{
    std::lock_guard<std::mutex> guard(store.shards[dice % SHARDS].mutex);
    log.run(job, static_cast<int>(dice % SHARDS));
}

APART static void with_tickets(Store &store, Log &log, Job job, unsigned)
{
    std::lock_guard<TicketLock> guard(store.tickets);
    log.run(job);
}

APART static void with_yielding(Store &store, Log &log, Job job, unsigned)
{
    std::lock_guard<YieldingLock> guard(store.yielding);
    log.run(job);
}

using Mode = void (*)(Store &, Log &, Job, unsigned);

static void serve(Mode mode, Store &store, Log &log, unsigned seed, long deadline)
{
    for (std::minstd_rand random(seed); now() < deadline;) {
        unsigned long choice = random() % 1000;
        busy_outside();
        log.ask();
        try {
            mode(store, log, choice < 6 ? COMPUTE : choice < 9 ? SLEEP : GLANCE, random());
        } catch (const std::runtime_error &) {
            continue;
        }
    }
}

static void report(const std::vector<Log> &logs)
{
    struct Change {
        int waiters, holders[JOBS];
    };
    double held[JOBS] = {}, caused[JOBS] = {};
    std::map<long, Change> changes[SHARDS];
    for (const Log &log : logs) {
        for (const Span &wait : log.waits) {
            changes[wait.lock][wait.start].waiters++;
            changes[wait.lock][wait.end].waiters--;
        }
        for (const Span &section : log.sections) {
            changes[section.lock][section.start].holders[section.job]++;
            changes[section.lock][section.end].holders[section.job]--;
        }
    }
    for (const auto &of_lock : changes) {
        Change level = {};
        long last = 0;
        for (const auto &[time, change] : of_lock) {
            int holders = level.holders[COMPUTE] + level.holders[SLEEP] + level.holders[GLANCE];
            for (int job = 0; job < JOBS; job++) {
                auto length = static_cast<double>((time - last) * level.holders[job]);
                held[job] += length;
                caused[job] += holders ? length * level.waiters / holders : 0;
                level.holders[job] += change.holders[job];
            }
            level.waiters += change.waiters;
            last = time;
        }
    }
    const char *names[] = {"compute_long", "sleep_long", "glance_often"};
    for (int job = 0; job < JOBS; job++)
        std::printf("%s %.0f %.0f\n", names[job], held[job], caused[job]);
}

int main(int count, char **arguments)
{
    const std::map<std::string, Mode> modes = {
        {"guard", with_guard},         {"transaction", with_transaction}, {"try", with_try},
        {"nested", with_nesting},      {"readers", with_readers},         {"shards", with_shards},
        {"condition", with_condition}, {"tickets", with_tickets},         {"yielding", with_yielding}};
    auto mode = count > 1 ? modes.find(arguments[1]) : modes.end();
    if (mode == modes.end())
        return 2;
    auto store = std::make_unique<Store>();
    std::vector<Log> logs(mode->second == with_tickets ? 2 : MOST_THREADS);
    long deadline = now() + 1000000000L * (count > 2 ? std::strtol(arguments[2], nullptr, 10) : 3);
    std::vector<std::thread> threads;
    threads.reserve(logs.size());
    for (Log &log : logs)
        threads.emplace_back(serve, mode->second, std::ref(*store), std::ref(log),
                             threads.size() + 1, deadline);
    for (std::thread &thread : threads)
        thread.join();
    report(logs);
}
