/* Says what the threads were doing when a run failed. Signal handlers use it, so it never allocates. */
#include "sim/runtime/diagnosis.h"

#include <execinfo.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <sys/time.h>
#include <unistd.h>

#include "sim/runtime/disk.h"
#include "sim/runtime/handlers.h"
#include "sim/runtime/locks.h"
#include "sim/runtime/time_stamps.h"

enum { MOST_FRAMES = 32, MOST_THREADS_SHOWN = 96, MOST_NODES_NAMED = 24, WATCHDOG_LOOKS = 10 };

static struct thread *suspects[MOST_THREADS_SHOWN];
static size_t suspect_count;
static const struct thread *blamed; /* of a program */
static bool shows_all_threads;
static struct process *awaiting_backtraces;

void diagnosis_add(const char *format, ...) {
    char *details = runtime.run.outcome->details;
    size_t used = strlen(details);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(details + used, sizeof runtime.run.outcome->details - used, format, arguments);
    va_end(arguments);
}

/* Each address is a return address but the one at `exact`, which gets the same offset as they have. */
__attribute__((noinline)) static void add_backtrace(int exact) {
    if (!runtime.run.wants_backtraces) return;
    struct thread *thread = current_thread;
    current_thread = NULL; /* the unwinder takes locks */
    void *frames[MOST_FRAMES];
    for (int i = 0, count = backtrace(frames, MOST_FRAMES); i < count && frames[i]; i++) {
        char frame[FRAME_TEXT_SIZE];
        frame_write(frame, (char *)frames[i] + (i == exact));
        diagnosis_add(FRAME_MARK "%s\n", frame);
    }
    current_thread = thread;
}

void diagnosis_add_backtrace(void) { add_backtrace(-1); }

bool diagnosis_blames(const struct thread *thread) { return thread == blamed; }

bool diagnosis_shows_all_threads(void) { return shows_all_threads || blamed; }

void diagnosis_add_current_thread(void) {
    if (current_thread->process->kind) {
        if (runtime.run.outcome->verdict == UNDECIDED) blamed = current_thread;
        return;
    }
    diagnosis_add("in thread %s\n", thread_name(current_thread).text);
    diagnosis_add_backtrace();
}

/* The thread without which this one cannot go on. */
static struct thread *blocker_of(const struct thread *thread) {
    if (thread->state != THREAD_WAITING || thread->wait.address == NULL) return NULL;
    if (thread->wait.joins) return thread->wait.joins;
    const struct hold *hold = lock_holder(thread->wait.address);
    return hold ? hold->thread : NULL;
}

static void describe(const struct thread *thread, char *text, size_t size) {
    const struct thread *blocker = blocker_of(thread);
    bool waits = thread->state == THREAD_WAITING || thread->state == THREAD_MONITORING;
    int length = snprintf(text, size, "%s %s%s", thread_name(thread).text, waits ? "waits for " : "is ready to run",
                          waits ? thread->wait.what : "");
    if (blocker && length > 0 && (size_t)length < size)
        snprintf(text + length, size - (size_t)length, thread->wait.joins ? " (%s%s)" : " held by %s%s",
                 thread_name(blocker).text, thread_has_ended(blocker) ? ", which has exited" : "");
}

static void suspect(struct thread *thread) {
    if (suspect_count < MOST_THREADS_SHOWN) suspects[suspect_count] = thread;
    suspect_count++;
}

void diagnosis_fail_with_all_threads(const char *check, const char *message) {
    if (runtime.run.outcome->verdict != UNDECIDED) return;
    shows_all_threads = true;
    for (size_t i = 0; i < runtime.thread_count; i++) {
        struct thread *thread = runtime.threads[i];
        bool is_idle_invariant = thread->state == THREAD_MONITORING && thread->wait.what == NULL;
        if (!thread_has_ended(thread) && !is_idle_invariant && thread->process->kind == NULL) suspect(thread);
    }
    runtime_decide(FAILED, check, message);
}

void diagnosis_fail_with_programs(const char *check, const char *message) {
    if (runtime.run.outcome->verdict == UNDECIDED) shows_all_threads = true;
    runtime_decide(FAILED, check, message);
}

void diagnosis_check_for_cycle(struct thread *thread) {
    const struct thread *next = blocker_of(thread);
    for (size_t steps = 0; next && next != thread && steps < runtime.thread_count; steps++)
        next = next->wait.deadline_us == NEVER ? blocker_of(next) : NULL;
    if (next != thread) return;
    char message[sizeof runtime.run.outcome->message] = "deadlock";
    for (struct thread *member = thread; suspect_count == 0 || member != thread; member = blocker_of(member)) {
        char text[256];
        describe(member, text, sizeof text);
        size_t used = strlen(message);
        snprintf(message + used, sizeof message - used, "%s %s", suspect_count ? ";" : ":", text);
        suspect(member);
    }
    runtime_decide(FAILED, "deadlock", message);
}

/* If a real process turns out to be dead, its thread fails and comes here again. */
void diagnosis_inspect(struct thread *thread) {
    struct process *process = awaiting_backtraces;
    awaiting_backtraces = NULL;
    if (thread->process->kind == NULL) diagnosis_add_backtrace();
    if (process == NULL) return;
    current_thread = thread;
    process->kind->take_backtraces(process);
    current_thread = NULL;
}

static void add_program(struct process *process) {
    struct thread *thread = process->threads;
    while (thread && thread->fiber == NULL) thread = thread->next_of_process;
    if (thread && runtime.inspecting && runtime.run.wants_backtraces && diagnosis_shows_all_threads()) {
        runtime.run.outcome->heartbeat++;
        awaiting_backtraces = process;
        fiber_switch_to(thread->fiber);
    }
    process->kind->describe(process);
}

static void add_programs(void) {
    if (blamed) add_program(blamed->process);
    FOR_EACH_NODE(node, runtime.world) {
        struct process *process = node->process;
        if (process && process->kind && !(blamed && blamed->process == process)) add_program(process);
    }
}

/* A wait may have failed only because nobody restarts those that it needs. */
static void add_exits(void) {
    size_t count = 0;
    FOR_EACH_NODE(node, runtime.world) {
        bool has_exited = node->process && !node->running && node->ending.life > 0 && !node->ending.was_killed;
        if (!has_exited || node->ending.status == 0 || node->supervision.delay_us > 0) continue;
        if (count++ < MOST_NODES_NAMED) diagnosis_add("%s%s", count > 1 ? ", " : "", node->name);
    }
    if (count > 0)
        diagnosis_add("%s exited with an error; zksim_supervise would restart %s\n",
                      count > MOST_NODES_NAMED ? " and others" : "", count > 1 ? "them" : "it");
}

void diagnosis_finish(void) {
    runtime.inspecting = true;
    for (size_t i = 0; i < suspect_count && i < MOST_THREADS_SHOWN; i++) {
        char text[256];
        describe(suspects[i], text, sizeof text);
        diagnosis_add("%s%s\n", text, suspects[i]->process->node->paused ? ", and is paused" : "");
        if (suspects[i]->fiber && runtime.run.wants_backtraces) fiber_switch_to(suspects[i]->fiber);
    }
    if (suspect_count > MOST_THREADS_SHOWN) diagnosis_add("and %zu more threads\n", suspect_count - MOST_THREADS_SHOWN);
    if (shows_all_threads) add_exits();
    if (runtime.run.outcome->verdict >= FAILED) add_programs();
    suspect_count = 0;
    blamed = NULL;
    shows_all_threads = false;
}

/* A hot loop is not stuck, but looks no different to someone who waits for it. */
static void mention_a_slow_run(void) {
    static uint64_t seed;
    static int looks;
    looks = seed == runtime.run.seed ? looks + 1 : 1;
    seed = runtime.run.seed;
    if (looks != 2 * WATCHDOG_LOOKS) return;
    char line[200];
    int length = snprintf(line, sizeof line,
                          "zksim: seed %" PRIu64 " is slow: %" PRIu64
                          " events in %s so far; if that is a hot loop, zksim_budget catches it\n",
                          seed, runtime.run.trace->steps, duration_text(now_us()).text);
    /* Within the run, the stream would be that of the interrupted guest. */
    OUTSIDE_THE_RUN((void)!write(STDERR_FILENO, line, (size_t)length));
}

/* A loop on sched_yield or a mutex gives up its turn, so the heartbeat goes on. Each look is charged to the thread
 * that it finds, or that has just yielded, and waiting or I/O clears the charge. A loop that only takes locks cannot
 * be told from sound work, so it is left to the time limit unless the run is strict. */
static bool finds_a_spin_loop(void) {
    struct thread *thread = runtime.resumed;
    if (thread == NULL) return false;
    bool has_yielded = thread->has_yielded;
    thread->has_yielded = false;
    if (++thread->busy_looks <= WATCHDOG_LOOKS || thread != current_thread) return false;
    if (has_yielded || runtime.run.is_strict) return true;
    runtime_warn("%s has neither waited nor done I/O for all of ZKSIM_WATCHDOG; it may be spinning on a lock",
                 thread_name(thread).text);
    return false;
}

/* A pager or a busy log holds up the trace, and whatever the scenario prints. That time is no thread's fault. */
static bool waits_for_a_reader(void) {
    struct pollfd streams[] = {{.fd = STDOUT_FILENO, .events = POLLOUT}, {.fd = STDERR_FILENO, .events = POLLOUT}};
    int ready;
    OUTSIDE_THE_RUN(ready = poll(streams, COUNT(streams), 0));
    return ready >= 0 && ready < (int)COUNT(streams);
}

static bool is_stuck(void) {
    if (waits_for_a_reader()) return false;
    if (runtime.world) mention_a_slow_run();
    if (runtime.world && runtime.run.outcome->verdict == UNDECIDED && finds_a_spin_loop()) return true;
    static uint64_t last_heartbeat;
    static int looks;
    uint64_t heartbeat = runtime.world ? runtime.run.outcome->heartbeat : last_heartbeat + 1;
    looks = heartbeat == last_heartbeat ? looks + 1 : 0;
    last_heartbeat = heartbeat;
    return looks >= WATCHDOG_LOOKS;
}

void diagnosis_start_watchdog(int64_t timeout_us) {
    struct timeval interval = {timeout_us / WATCHDOG_LOOKS / SECOND_US, timeout_us / WATCHDOG_LOOKS % SECOND_US};
    setitimer(ITIMER_REAL, &(struct itimerval){interval, interval}, NULL);
}

static const int SIGNALS[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP, SIGSYS, SIGALRM};

static bool dies_of_crashes;

static void set_action(int number, struct sigaction action) { OUTSIDE_THE_RUN(sigaction(number, &action, NULL)); }

static void unblock(int number) {
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, number);
    OUTSIDE_THE_RUN(sigprocmask(SIG_UNBLOCK, &set, NULL));
}

static struct thread_name name_of_culprit(const struct thread *thread) {
    return thread ? thread_name(thread) : (struct thread_name){"zksim itself"};
}

static bool is_undecided(void) { return runtime.world && runtime.run.outcome->verdict == UNDECIDED; }

static void decide_for(int number, bool has_overflowed) {
    struct thread_name name = name_of_culprit(current_thread);
    char message[256];
    if (number == SIGALRM)
        snprintf(message, sizeof message,
                 "%s is stuck in real time: it spins, or blocks in a call that is not simulated%s", name.text,
                 runtime.run.spin_us ? "" : "; if it spins on a flag, ZKSIM_SPIN=10ms lets other threads run");
    else if (has_overflowed)
        snprintf(message, sizeof message, "stack overflow in %s: a thread has %d MB", name.text, STACK_SIZE >> 20);
    else
        snprintf(message, sizeof message, "%s crashed with SIG%s (%s)", name.text, sigabbrev_np(number),
                 sigdescr_np(number));
    runtime_decide(number == SIGALRM ? HUNG : FAILED, sigabbrev_np(number), message);
}

/* Inlined, so that a backtrace has the same depth in every build. */
__attribute__((always_inline)) static inline _Noreturn void end_for(int number, bool has_overflowed) {
    struct thread *thread = current_thread;
    if (dies_of_crashes) {
        set_action(number, (struct sigaction){.sa_handler = SIG_DFL});
        unblock(number);
        OUTSIDE_THE_RUN(raise(number));
    }
    if (!is_undecided()) {
        current_thread = NULL;
        _exit(128 + number);
    }
    decide_for(number, has_overflowed);
    current_thread = NULL;
    diagnosis_add("in thread %s\n", name_of_culprit(thread).text);
    add_backtrace(3); /* after add_backtrace, the handler and the kernel's trampoline */
    shows_all_threads = true;
    add_programs();
    fflush(stdout);
    _exit(0);
}

bool diagnosis_is_in_a_handler(void) {
    stack_t stack;
    OUTSIDE_THE_RUN(sigaltstack(NULL, &stack));
    return stack.ss_flags & SS_ONSTACK;
}

void diagnosis_judge_crash(void) {
    int number = runtime.open_crash;
    runtime.open_crash = 0;
    if (diagnosis_is_in_a_handler()) end_for(number, false);
    unblock(SIGVTALRM); /* a longjmp has left it blocked */
    runtime_warn("%s got SIG%s, and went on after its own handler", thread_name(current_thread).text,
                 sigabbrev_np(number));
}

static void on_alarm(int number, siginfo_t *info, void *context) {
    (void)context;
    if (info->si_code == SI_TKILL || !is_stuck()) return;
    struct thread *thread = current_thread;
    if (!is_undecided() || thread == NULL || thread->process->kind == NULL) end_for(number, false);
    decide_for(number, false); /* for a program, the run then ends as any other */
    blamed = thread;
    runtime.run.outcome->heartbeat++;
    thread->process->kind->stop_stuck_thread(thread);
}

/* The kernel puts the context of a first handler at the top of the signal stack, and that of a nested one below it. */
static bool is_nested(const void *context) {
    static const void *topmost;
    if (runtime.open_crash == 0) topmost = context;
    return context != topmost;
}

static void on_crash(int number, siginfo_t *info, void *context) {
    /* The instruction runs again. A true fault of this kind, such as a pointer with high bits set, then comes back. */
    if (time_stamps_lift_trap() && number == SIGSEGV && info->si_code == SI_KERNEL) return;
    bool has_overflowed =
        number == SIGSEGV && current_thread && fiber_overflowed_at(current_thread->fiber, info->si_addr);
    if (is_nested(context)) end_for(runtime.open_crash, false);
    if (has_overflowed || !handlers_want_crash(number)) end_for(number, has_overflowed);
    runtime.open_crash = number;
    unblock(number); /* all fibers share one mask, which a longjmp would leave as it is */
    handlers_call(number, info, context);
    if (number == SIGABRT) end_for(number, false); /* as abort would, but with a report */
}

static void catch_signal(int number) {
    struct sigaction action = {.sa_sigaction = number == SIGALRM ? on_alarm : on_crash,
                               .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART};
    sigaddset(&action.sa_mask, SIGVTALRM); /* spins.c must not switch away from this stack */
    set_action(number, action);
}

void diagnosis_catch_signals(void) {
    static char stack[SIGNAL_STACK_SIZE];
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    for (size_t i = 0; i < COUNT(SIGNALS); i++) catch_signal(SIGNALS[i]);
}

void diagnosis_leave_signals_alone(void (*during)(void)) {
    struct sigaction earlier[COUNT(SIGNALS)];
    for (size_t i = 0; i < COUNT(SIGNALS); i++) {
        sigaction(SIGNALS[i], &(struct sigaction){.sa_handler = SIG_DFL}, &earlier[i]);
        if (SIGNALS[i] != SIGALRM) catch_signal(SIGNALS[i]); /* for the simulated process may have a handler */
    }
    dies_of_crashes = true;
    during();
    dies_of_crashes = false;
    for (size_t i = 0; i < COUNT(SIGNALS); i++) sigaction(SIGNALS[i], &earlier[i], NULL);
}
