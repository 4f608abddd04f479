// What C++ itself does with threads: static and thread-local variables, exceptions and unwinding. A fortified build.
#include <atomic>
#include <functional>
#include <mutex>
#include <string>
#include <thread>

#include <unistd.h>

#include "sim/tests/threads/claims.h"

static void in_four_threads(const std::function<void(int)> &body) {
    std::thread threads[4];
    for (int i = 0; i < 4; i++) threads[i] = std::thread(body, i);
    for (auto &thread : threads) thread.join();
}

struct at_the_end {
    std::function<void()> action;
    ~at_the_end() { action(); }
};

static std::atomic<int> attempts;

static int fail_the_first_time() {
    int attempt = ++attempts;
    usleep(1000);
    if (attempt == 1) throw attempt;
    return attempt;
}

static void check_that_one_fails_and_one_succeeds(void (*initialise)()) {
    std::atomic<int> failures = 0;
    in_four_threads([&](int) {
        try {
            initialise();
        } catch (int) {
            failures++;
        }
    });
    assert(attempts == 2 && failures == 1);
}

static void a_contended_static_is_initialised_again_only_after_an_exception() {
    check_that_one_fails_and_one_succeeds([] {
        static int value = fail_the_first_time();
        assert(value == 2);
    });
}

static void call_once_runs_again_only_after_an_exception() {
    static std::once_flag once;
    check_that_one_fails_and_one_succeeds([] { std::call_once(once, fail_the_first_time); });
}

static int slow_static() {
    static int value = (attempts++, sleep(10), attempts);
    return value;
}

static void a_kill_frees_a_static_for_those_who_wait() {
    zksim_spawn(
        "a", [](void *) { slow_static(); }, nullptr);
    zksim_eventually(attempts == 1, 1000);
    std::thread killer([] { sleep(1), zksim_kill("a"); });
    assert(slow_static() == 2);
    killer.join();
}

static int needs_itself(bool again) {
    static int value = again ? needs_itself(false) : 0;
    return value;
}

static void initialises_a_static_from_itself() { needs_itself(true); }

static std::string story;

static void tell(void *words) { story += static_cast<const char *>(words); }

static void use_two_locals() {
    thread_local at_the_end first{[] { story += "b"; }};
    thread_local at_the_end second{[] { usleep(1000), story += "a"; }};
}

static void thread_locals_are_destroyed_last_first_and_before_keys() {
    pthread_key_t key;
    pthread_key_create(&key, tell);
    for (int i = 0; i < 2; i++) std::thread([&] { use_two_locals(), pthread_setspecific(key, "c"); }).join();
    assert(story == "abcabc");
}

static void a_process_that_exits_destroys_the_locals_of_that_thread() {
    void (*const mains[])(void *) = {
        [](void *) { use_two_locals(); },
        [](void *) { use_two_locals(), exit(0); },
        [](void *) { use_two_locals(), _exit(0); },
    };
    for (std::string name = "a"; auto main : mains) {
        zksim_spawn((name += "a").c_str(), main, nullptr);
        zksim_join(name.c_str());
    }
    assert(story == "abab");
}

static void each_thread_keeps_its_own_exceptions_across_switches() {
    in_four_threads([](int number) {
        int caught = -1;
        try {
            try {
                at_the_end in_flight{[] { usleep(1000), assert(std::uncaught_exceptions() == 1); }};
                throw number;
            } catch (...) {
                usleep(1000);
                throw;
            }
        } catch (int value) {
            caught = value;
        }
        assert(caught == number && std::current_exception() == nullptr);
    });
}

static void *end_amid_destructors(void *exits) {
    use_two_locals();
    at_the_end outer{[] { story += "3"; }};
    try {
        at_the_end inner{[] { usleep(1000), story += "1"; }};
        if (exits) pthread_exit(exits);
        pthread_cancel(pthread_self());
        pause();
    } catch (...) {
        story += "2";
        throw;
    }
    return nullptr;
}

static void a_cancellation_and_an_exit_unwind_the_stack() {
    for (void *exits : {static_cast<void *>(&story), static_cast<void *>(nullptr)}) {
        pthread_t thread;
        void *result;
        pthread_create(&thread, nullptr, end_amid_destructors, exits);
        pthread_join(thread, &result);
        assert(result == (exits ? exits : PTHREAD_CANCELED));
    }
    assert(story == "123ab123ab");
}

static void swallows_its_exit() {
    std::thread([] {
        try {
            pthread_exit(nullptr);
        } catch (...) {
        }
    }).join();
}

int main() {
    const claim claims[] = {
        as_on_glibc(a_contended_static_is_initialised_again_only_after_an_exception),
        as_on_glibc(call_once_runs_again_only_after_an_exception),
        only_simulated(a_kill_frees_a_static_for_those_who_wait),
        must_fail(initialises_a_static_from_itself, "test/0 waits for a static variable's initialiser held by test/0"),
        as_on_glibc(thread_locals_are_destroyed_last_first_and_before_keys),
        only_simulated(a_process_that_exits_destroys_the_locals_of_that_thread),
        as_on_glibc(each_thread_keeps_its_own_exceptions_across_switches),
        as_on_glibc(a_cancellation_and_an_exit_unwind_the_stack),
        must_fail(swallows_its_exit, "test/1 was cancelled or called pthread_exit, and a catch (...) did not throw"),
    };
    return RUN_CLAIMS(claims);
}
