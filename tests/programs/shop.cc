/*
 * Locks on the heap, each waited for in turn by a thread that is sure to sleep on it.
 * It prints the name of each wait and its length in nanoseconds, and then a benchmark's figures.
 */
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <mutex>
#include <shared_mutex>
#include <string>
#include <thread>
#include <unistd.h>

#define STEP __attribute__((noipa))

using namespace std::chrono;

/* A wrapper that no catalogue knows. */
struct Gate {
    pthread_mutex_t inner = PTHREAD_MUTEX_INITIALIZER;

    STEP void pass()
    {
        if (pthread_mutex_lock(&inner) != 0)
            abort();
    }

    STEP void free()
    {
        if (pthread_mutex_unlock(&inner) != 0)
            abort();
    }
};

struct Shop {
    long takings = 0;
    Gate till, door;
    std::shared_mutex prices;
    std::mutex queue;
    std::condition_variable news;
    bool has_news = false;
};

/* clang-format off */
STEP void pay(Shop *shop) { shop->till.pass(); shop->takings++; shop->till.free(); shop->takings++; }
STEP void come_in(Shop *shop) { shop->door.pass(); shop->door.free(); shop->takings++; }
STEP void read_prices(Shop *shop) { std::shared_lock guard(shop->prices); shop->takings++; }
STEP void set_prices(Shop *shop) { std::unique_lock guard(shop->prices); shop->takings++; }
/* clang-format on */

STEP void await_work(Shop *shop)
{
    std::unique_lock guard(shop->queue);
    while (!shop->has_news)
        shop->news.wait(guard);
    shop->has_news = false;
}

STEP void listen_out(Shop *shop)
{
    std::unique_lock guard(shop->queue);
    while (!shop->has_news)
        shop->news.wait(guard);
    shop->has_news = false;
}

static bool is_asleep(pid_t thread)
{
    std::string pid, name, state;
    std::ifstream("/proc/self/task/" + std::to_string(thread) + "/stat") >> pid >> name >> state;
    return state == "S";
}

template <class Hold, class Release>
static void contend(Shop *shop, const char *name, void (*want)(Shop *), Hold hold, Release release)
{
    std::atomic<pid_t> waiter{0};
    hold();
    std::thread thread([&] {
        auto start = steady_clock::now();
        waiter = gettid();
        want(shop);
        printf("%s %ld\n", name, (long)nanoseconds(steady_clock::now() - start).count());
    });
    while (!waiter || !is_asleep(waiter))
        usleep(1000);
    usleep(20000);
    release();
    thread.join();
}

int main()
{
    Shop *shop = new Shop;
    auto tell = [=] {
        std::lock_guard guard(shop->queue);
        shop->has_news = true;
        shop->news.notify_all();
    };
    for (int round = 0; round < 3; round++) {
        contend(shop, "till", pay, [=] { shop->till.pass(); }, [=] { shop->till.free(); });
        contend(shop, "door", come_in, [=] { shop->door.pass(); }, [=] { shop->door.free(); });
        for (auto want : {read_prices, set_prices})
            contend(shop, "prices", want, [=] { shop->prices.lock(); },
                    [=] { shop->prices.unlock(); });
        contend(shop, "work", await_work, [] {}, tell);
        contend(shop, "news", listen_out, [] {}, tell);
    }
    puts("tps = 1234.5 (without initial connection time)");
}
