// causes SECONDS: loops whose hottest load is slow for a known reason, which starts the loop's
// name.
//
//   spread   it ranges over hundreds of megabytes, in no order
//   shared   another thread keeps writing its line
//   compact  it hits, and nobody else writes its line
//   stream   it reads a large array in order
//
// In those that end in _toss, the time is that of a mispredicted branch, and not the load's.
#include <algorithm>
#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <ctime>
#include <functional>
#include <map>
#include <numeric>
#include <sys/mman.h>
#include <thread>
#include <unordered_map>
#include <vector>

#define LOOP(name) extern "C" __attribute__((noinline)) uint64_t name(uint64_t seed)
#define EACH_STEP for (int step = 0; step < 50000; step++)
#define ONCE(place) (*(volatile __typeof__(place) *)&(place))

enum : uint64_t { LARGE = 1 << 22, PRIME = 4194301, SMALL = 200, WORDS = 8 * LARGE };

struct alignas(64) Row {
    Row *next;
    Row *children[2];
    uint64_t key;
    uint32_t successor;
    uint64_t counter;
};

Row *rows, *few, *board;
uint64_t *words;
uint64_t row_count = PRIME;
std::vector<Row *> scattered;
std::unordered_map<uint64_t, uint64_t> hashed;
std::map<uint64_t, uint64_t> tree;
struct alignas(64) {
    uint64_t limit;
    std::atomic<uint64_t> requests;
} settings;
uint64_t sink;

static inline uint64_t next(uint64_t &seed)
{
    seed ^= seed << 13;
    seed ^= seed >> 7;
    return seed ^= seed << 17;
}

LOOP(spread_by_prime)
{
    uint64_t sum = 0;
    EACH_STEP sum += ONCE(rows[next(seed) % PRIME].key);
    return sum;
}

LOOP(spread_by_division)
{
    uint64_t sum = 0;
    EACH_STEP sum += ONCE(rows[next(seed) % ONCE(row_count)].key);
    return sum;
}

LOOP(spread_from_global)
{
    EACH_STEP ONCE(sink) += ONCE(ONCE(rows)[next(seed) % LARGE].key);
    return seed;
}

LOOP(spread_through_pointers)
{
    uint64_t sum = 0;
    const Row *row = &rows[seed % (LARGE - 50000)];
    EACH_STEP sum += 3 * ONCE(row[step].next->key);
    return sum;
}

LOOP(spread_index_chase)
{
    uint32_t at = seed % LARGE;
    EACH_STEP at = rows[at].successor;
    return at;
}

LOOP(spread_descent)
{
    const Row *row = &rows[seed % LARGE];
    EACH_STEP row = row->children[next(seed) & 1];
    return row->key;
}

LOOP(spread_linear_probe)
{
    uint64_t sum = 0;
    EACH_STEP
    {
        const uint64_t *word = &words[next(seed) % (WORDS - 8)];
        while (*word % 4)
            word++;
        sum += *word;
    }
    return sum;
}

LOOP(spread_bisection)
{
    uint64_t sum = 0;
    for (int step = 0; step < 5000; step++)
        sum += std::lower_bound(words, words + WORDS, next(seed) % WORDS) - words;
    return sum;
}

LOOP(spread_hash_map)
{
    uint64_t sum = 0;
    EACH_STEP sum += hashed.find(next(seed) % LARGE)->second;
    return sum;
}

LOOP(spread_tree_map)
{
    uint64_t sum = 0;
    for (int step = 0; step < 5000; step++)
        sum += tree.find(next(seed) % (LARGE / 2))->second;
    return sum;
}

LOOP(spread_hot_and_cold)
{
    uint64_t sum = 0;
    EACH_STEP
    {
        uint64_t number = next(seed);
        sum += ONCE(rows[(number >> 8) % (number % 8 ? SMALL : LARGE) & (LARGE - 1)].key);
    }
    return sum;
}

LOOP(spread_with_company)
{
    uint64_t sum = 0;
    EACH_STEP sum += ONCE(rows[next(seed) % LARGE].key);
    return sum + 1;
}

LOOP(shared_setting)
{
    uint64_t sum = 0;
    EACH_STEP sum += next(seed) < ONCE(settings.limit);
    return sum;
}

LOOP(shared_list)
{
    const Row *row = board;
    EACH_STEP row = ONCE(row->next);
    return row->key + seed;
}

LOOP(shared_board)
{
    uint64_t sum = 0;
    EACH_STEP sum += ONCE(board[next(seed) % SMALL].counter);
    return sum;
}

LOOP(shared_with_slow_writer)
{
    uint64_t sum = 0;
    EACH_STEP sum += ONCE(board[step % 2].counter);
    return sum + seed;
}

LOOP(compact_toss)
{
    uint64_t sum = 0;
    EACH_STEP
    {
        if (next(seed) & 64)
            sum += ONCE(few[step % SMALL].key);
    }
    return sum;
}

LOOP(compact_scattered_toss)
{
    uint64_t sum = 0;
    Row **all = scattered.data();
    EACH_STEP
    {
        const Row *row = ONCE(all[step % 128]);
        if (next(seed) & 64)
            sum += ONCE(row->key);
    }
    return sum;
}

LOOP(compact_index_chase)
{
    uint32_t at = seed % SMALL;
    EACH_STEP at = few[at].successor;
    return at;
}

LOOP(compact_own_writes_toss)
{
    uint64_t sum = 0;
    EACH_STEP
    {
        ONCE(few[step % SMALL].counter) = step;
        if (next(seed) & 64)
            sum += ONCE(few[(step + 100) % SMALL].counter);
    }
    return sum;
}

LOOP(compact_read_by_both_toss)
{
    uint64_t sum = 0;
    EACH_STEP
    {
        if (next(seed) & 128)
            sum += ONCE(few[step % SMALL].key);
    }
    return sum;
}

LOOP(stream_sum)
{
    uint64_t sum = 0;
    for (uint64_t i = 0; i < WORDS; i++)
        sum += ONCE(words[i]);
    return sum + seed;
}

LOOP(stream_backwards)
{
    uint64_t sum = 0;
    for (uint64_t i = LARGE; i-- > 0;)
        sum += ONCE(rows[i].key);
    return sum + seed;
}

LOOP(stream_again_and_again)
{
    uint64_t sum = 0;
    for (uint64_t i = 0; i < (4 << 20) / sizeof(Row); i++)
        sum += ONCE(rows[i].key);
    return sum + seed;
}

LOOP(stream_toss)
{
    uint64_t sum = 0;
    for (uint64_t i = 0; i < WORDS / 4; i++)
        if (next(seed) & 64)
            sum += ONCE(words[i]);
    return sum;
}

template <typename T> static T *allocate(uint64_t count)
{
    void *memory = mmap(nullptr, count * sizeof(T), PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(memory, count * sizeof(T), MADV_HUGEPAGE);
    return static_cast<T *>(memory);
}

// One cycle through them all, in a random order.
static Row *make_rows(uint64_t count)
{
    Row *all = allocate<Row>(count);
    std::vector<uint32_t> order(count);
    std::iota(order.begin(), order.end(), 0);
    uint64_t seed = count;
    for (uint64_t i = count - 1; i > 0; i--)
        std::swap(order[i], order[next(seed) % i]);
    for (uint64_t i = 0; i < count; i++)
        all[i] = {&all[order[i]], {&all[order[i]], &all[next(seed) % count]}, i, order[i], 0};
    return all;
}

static void prepare()
{
    rows = make_rows(LARGE);
    few = make_rows(SMALL);
    board = make_rows(SMALL);
    words = allocate<uint64_t>(WORDS);
    std::iota(words, words + WORDS, 0);
    for (uint64_t i = 0; i < 128; i++)
        scattered.push_back(&rows[i * 1031]);
    for (uint64_t i = 0; i < LARGE; i++)
        hashed[i * 2654435761 % LARGE] = i;
    for (uint64_t i = 0; i < LARGE / 2; i++)
        tree[i * 2654435761 % (LARGE / 2)] = i;
}

static double thread_seconds()
{
    timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec + now.tv_nsec / 1e9;
}

static void run(uint64_t (*loop)(uint64_t), double seconds)
{
    uint64_t seed = 88172645463325252;
    for (double start = thread_seconds(); thread_seconds() - start < seconds;)
        ONCE(sink) = loop(next(seed) * 0x9e3779b97f4a7c15 | 1);
}

template <typename Work>
static void run_beside(uint64_t (*loop)(uint64_t), double seconds, Work work)
{
    alignas(128) std::atomic<bool> is_done{false};
    std::thread other([&is_done, work] {
        for (uint64_t seed = 1; !is_done.load(std::memory_order_relaxed);)
            work(seed);
    });
    run(loop, seconds);
    is_done = true;
    other.join();
}

int main(int argc, char **argv)
{
    double seconds = argc > 1 ? strtod(argv[1], nullptr) : 0.5;
    prepare();
    for (auto loop :
         {spread_by_prime, spread_by_division, spread_from_global, spread_through_pointers,
          spread_index_chase, spread_descent, spread_linear_probe, spread_bisection,
          spread_hash_map, spread_tree_map, spread_hot_and_cold, compact_toss,
          compact_scattered_toss, compact_index_chase, stream_sum, stream_backwards,
          stream_again_and_again, stream_toss})
        run(loop, seconds);
    auto write_board = [](uint64_t &seed) { ONCE(board[next(seed) % SMALL].counter) = seed; };
    run_beside(spread_with_company, seconds, write_board);
    run_beside(compact_own_writes_toss, seconds, write_board);
    run_beside(compact_read_by_both_toss, seconds,
               [](uint64_t &seed) { compact_read_by_both_toss(next(seed)); });
    run_beside(shared_setting, seconds, [](uint64_t &) { settings.requests++; });
    run_beside(shared_list, seconds, write_board);
    run_beside(shared_board, seconds, write_board);
    run_beside(shared_with_slow_writer, seconds, [](uint64_t &seed) {
        for (int i = 0; i < 40; i++)
            next(seed);
        ONCE(board[seed % 2].counter) = seed;
    });
}
