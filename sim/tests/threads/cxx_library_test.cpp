// The threads, locks, waits, clocks and randomness of C++20's library.
#include <atomic>
#include <barrier>
#include <condition_variable>
#include <future>
#include <latch>
#include <random>
#include <semaphore>
#include <shared_mutex>
#include <thread>

#include "sim/tests/threads/claims.h"

using namespace std::chrono_literals;
using std::chrono::steady_clock;
using std::chrono::system_clock;

static void in_four_threads(const std::function<void()> &body) {
    std::jthread threads[4];
    for (auto &thread : threads) thread = std::jthread(body);
}

template <typename Mutex> static void check_that_it_excludes() {
    Mutex mutex;
    int count = 0;
    in_four_threads([&] {
        std::scoped_lock lock(mutex);
        int seen = count;
        std::this_thread::yield();
        count = seen + 1;
    });
    assert(count == 4);
}

static void mutexes_of_all_kinds_exclude() {
    check_that_it_excludes<std::mutex>();
    check_that_it_excludes<std::recursive_mutex>();
    check_that_it_excludes<std::timed_mutex>();
    check_that_it_excludes<std::recursive_timed_mutex>();
    check_that_it_excludes<std::shared_mutex>();
    check_that_it_excludes<std::shared_timed_mutex>();
}

static void readers_share_and_meet_at_a_latch() {
    std::shared_mutex mutex;
    std::latch inside(4);
    std::atomic<int> arrivals = 0;
    in_four_threads([&] {
        std::shared_lock lock(mutex);
        arrivals++;
        inside.arrive_and_wait();
        assert(arrivals == 4);
    });
}

// Each call must give up, and after one minute of virtual time.
static void check_that_it_times_out(const std::function<bool()> &wait) {
    int64_t began_ms = zksim_now();
    auto began = steady_clock::now();
    auto began_by_the_wall = system_clock::now();
    assert(!wait() && (zksim_now() - began_ms) / 1000 == 60);
    assert(steady_clock::now() - began == system_clock::now() - began_by_the_wall);
    assert((steady_clock::now() - began) / 1s == 60);
}

static void timed_waits_take_virtual_time() {
    std::recursive_timed_mutex timed;
    std::shared_timed_mutex shared;
    std::scoped_lock both(timed, shared);
    std::jthread([&] {
        check_that_it_times_out([&] { return timed.try_lock_for(1min); });
        check_that_it_times_out([&] { return timed.try_lock_until(system_clock::now() + 1min); });
        check_that_it_times_out([&] { return shared.try_lock_shared_for(1min); });
    });
    std::mutex mutex;
    std::unique_lock lock(mutex);
    auto never = [] { return false; };
    check_that_it_times_out([&] { return std::condition_variable().wait_for(lock, 1min, never); });
    check_that_it_times_out([&] { return std::condition_variable_any().wait_for(mutex, 1min, never); });
    check_that_it_times_out([] { return std::binary_semaphore(0).try_acquire_for(1min); });
    check_that_it_times_out([] { return std::this_thread::sleep_until(system_clock::now() + 1min), false; });
    std::promise<int> promise;
    std::future<int> future = promise.get_future();
    check_that_it_times_out([&] { return future.wait_for(1min) == std::future_status::ready; });
    check_that_it_times_out([&] { return future.wait_until(system_clock::now() + 1min) == std::future_status::ready; });
}

static void a_jthread_is_stopped_in_its_wait() {
    std::mutex mutex;
    std::condition_variable_any changed;
    std::condition_variable started;
    int stage = 0;
    std::jthread worker([&](std::stop_token stop) {
        std::unique_lock lock(mutex);
        stage = 1;
        started.notify_one();
        changed.wait(lock, stop, [] { return false; });
        stage = 2;
    });
    std::unique_lock lock(mutex);
    started.wait(lock, [&] { return stage == 1; });
    lock.unlock();
    worker = {};
    assert(stage == 2);
}

static void futures_carry_values_and_exceptions() {
    std::promise<int> promise;
    std::shared_future<int> given = promise.get_future();
    auto doubled = std::async(std::launch::async, [given] { return 2 * given.get(); });
    auto refused = std::async(std::launch::async, [given]() -> int { throw given.get(); });
    std::thread([&] {
        std::this_thread::sleep_for(1ms);
        promise.set_value_at_thread_exit(21);
    }).join();
    assert(doubled.get() == 42);
    int thrown = 0;
    try {
        refused.get();
    } catch (int value) {
        thrown = value;
    }
    assert(thrown == 21);
}

static void a_barrier_completes_each_phase_once() {
    std::atomic<int> arrivals = 0;
    int phases = 0;
    std::barrier barrier(4, [&]() noexcept { assert(arrivals == 4 * ++phases); });
    in_four_threads([&] {
        for (int i = 0; i < 3; i++) arrivals++, barrier.arrive_and_wait();
    });
    assert(phases == 3);
}

static void a_semaphore_admits_its_count() {
    std::counting_semaphore<2> seats(2);
    std::atomic<int> seated = 0, most = 0;
    in_four_threads([&] {
        seats.acquire();
        most = std::max(most.load(), ++seated);
        std::this_thread::sleep_for(1s);
        seated--;
        seats.release();
    });
    assert(most == 2);
}

// libstdc++ waits on an int itself, and on a stand-in for any other type.
template <typename Value> static void take_turns() {
    std::atomic<Value> turn = 0;
    std::atomic<int> tickets = 0;
    in_four_threads([&] {
        auto ticket = static_cast<Value>(3 - tickets++);
        for (Value seen; (seen = turn) != ticket;) turn.wait(seen);
        std::this_thread::sleep_for(1ms);
        turn++;
        turn.notify_all();
    });
    assert(turn == 4);
}

static void atomic_waits_end_at_a_notification() {
    take_turns<int>();
    take_turns<long long>();
}

// libstdc++ gives two atomics one stand-in if they are 64 bytes apart. Here they are on one kind of fiber only.
static void atomic_waits_do_not_depend_on_addresses() {
    static std::atomic<bool> flags[65];
    std::atomic<bool> &awaited = flags[0], &other = flags[*getenv("ZKSIM_THREADS") == '1' ? 64 : 32];
    std::jthread waiter([&] { awaited.wait(false); });
    for (int i = 0; i < 3; i++) other.notify_all(), std::this_thread::yield(), std::this_thread::sleep_for(i * 1ms);
    awaited = true;
    awaited.notify_one();
}

static void the_machine_and_its_randomness_are_simulated() {
    assert(std::thread::hardware_concurrency() == 4);
    std::random_device device;
    unsigned first = device();
    assert(device() != first);
    for (unsigned turns = first % 256; turns > 0; turns--) std::this_thread::yield(); // which the digest counts
}

static void waits_for_a_promise_that_nobody_keeps() {
    std::promise<int> promise;
    promise.get_future().wait();
}

int main() {
    const claim claims[] = {
        as_on_glibc(mutexes_of_all_kinds_exclude),
        as_on_glibc(readers_share_and_meet_at_a_latch),
        only_simulated(timed_waits_take_virtual_time),
        as_on_glibc(a_jthread_is_stopped_in_its_wait),
        as_on_glibc(futures_carry_values_and_exceptions),
        as_on_glibc(a_barrier_completes_each_phase_once),
        only_simulated(a_semaphore_admits_its_count),
        as_on_glibc(atomic_waits_end_at_a_notification),
        only_simulated(atomic_waits_do_not_depend_on_addresses),
        only_simulated(the_machine_and_its_randomness_are_simulated),
        must_fail(waits_for_a_promise_that_nobody_keeps, "deadlock"),
    };
    return RUN_CLAIMS(claims);
}
