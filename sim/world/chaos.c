/* Runs chaos: draws faults from the mix and notes them as departures, or follows a plan. */
#include "sim/world/chaos.h"

#include "sim/world/faults.h"
#include "sim/world/mix.h"
#include "sim/world/occurrence.h"
#include "sim/world/rescue.h"
#include "sim/world/triggers.h"

enum { MOST_RECENT_MESSAGES = 64 };

/* In session timeouts. A burst has room for an expiry. Some mixes are mild or stop early: a sweep makes up for that
 * with many seeds, and one long run with many mixes. */
enum { TIMEOUTS_PER_BURST = 2, TIMEOUTS_PER_MIX = 4, LEAST_TIMEOUT_TICKS = 2 };

/* A message that a process sent or was sent lately, to count which one of its kind a trigger waits for. */
struct recent_message {
    int64_t time_us;
    struct zk_request request;
    struct recent_message *prev, *next;
    char bytes[];
};

struct chaos {
    struct world *world;
    bool is_running, has_ended, is_calm;
    bool is_one_long_run;
    unsigned classes;
    int64_t began_us, calm_us;
    struct buffer faults;
    struct timer timer, phase_timer;
    struct timer disk_timer;
    struct node *at_disk; /* whom that is for */
    size_t next_line;
    struct mix *mix;
};

/* ---- Following a plan ---- */

static void await_next_line(struct chaos *chaos) {
    const struct plan *plan = chaos->world->plan;
    while (chaos->next_line < plan->count && command_steers_threads(plan->faults[chaos->next_line])) chaos->next_line++;
    if (chaos->next_line < plan->count)
        world_set_timer(chaos->world, &chaos->timer, plan->faults[chaos->next_line]->at_us);
}

/* Shrinking moves faults to other processes. */
static bool hits_a_spared_process(struct world *world, const struct command *fault) {
    struct node_list list = {0};
    bool does = false;
    if (fault->nodes && world_find_all(world, fault->nodes, &list))
        for (size_t i = 0; i < list.count; i++) does |= list.nodes[i]->is_spared && list.nodes[i]->server < 0;
    free(list.nodes);
    return does;
}

/* A fault whose chaos or burst is over would not be healed in time, and so no longer applies. */
static void follow_line(void *owner) {
    struct chaos *chaos = owner;
    struct world *world = chaos->world;
    const struct command *fault = world->plan->faults[chaos->next_line++];
    if ((chaos->is_running ? !chaos->is_calm : !chaos->has_ended) && !hits_a_spared_process(world, fault)) {
        if (fault->verb == VERB_ON)
            trigger_arm(world, fault, false, chaos->next_line);
        else if (world_inflict(world, fault, BY_CHAOS))
            world_note_departure(world, fault, chaos->next_line);
    }
    await_next_line(chaos);
}

/* ---- Choosing ---- */

static bool is_choosing(const struct chaos *chaos) {
    return chaos->is_running && !chaos->is_calm && chaos->world->plan == NULL;
}

static void note_choice(struct world *world, const struct command *fault) {
    world_note_departure(world, fault, 0);
    if (!world->chaos->is_one_long_run) return;
    command_format(fault, REPLAY_LINE, &world->chaos->faults);
    buffer_append_text(&world->chaos->faults, "\n");
}

static void inflict_now(struct world *world, struct command *fault) {
    if (!world_inflict(world, fault, BY_CHAOS)) return;
    fault->at_us = world->now_us;
    note_choice(world, fault);
}

static void inject_timed_fault(void *owner) {
    struct chaos *chaos = owner;
    struct world *world = chaos->world;
    struct command fault;
    if (mix_draw_timed(chaos->mix, &fault)) inflict_now(world, &fault);
    triggers_drop_chaotic(world, false);
    world_set_timer(world, &chaos->timer, world->now_us + mix_pause_us(chaos->mix));
}

static void inject_disk_fault(void *owner) {
    struct chaos *chaos = owner;
    struct command fault;
    if (aim_draw_at_disk(chaos->mix, chaos->at_disk, &fault)) inflict_now(chaos->world, &fault);
}

void chaos_aim_at_disk(struct node *process, int64_t due_us) {
    struct chaos *chaos = process->world->chaos;
    if (!is_choosing(chaos) || timer_is_set(&chaos->disk_timer) || !aim_samples_disk(chaos->mix, process)) return;
    chaos->at_disk = process;
    chaos->disk_timer = (struct timer){.fire = inject_disk_fault, .owner = chaos, .rank = RANK_DEPARTURE};
    world_set_timer(process->world, &chaos->disk_timer, due_us);
}

static void forget_oldest_message(struct node *process) {
    struct recent_message *oldest = process->recent_messages;
    DL_DELETE(process->recent_messages, oldest);
    process->recent_message_count--;
    free(oldest);
}

static void add_message(struct node *process, const struct zk_request *request) {
    struct bytes kept = zk_request_is_multi(request) ? request->body : request->path;
    struct recent_message *message = allocate(sizeof *message + kept.size);
    if (kept.data) kept.data = memcpy(message->bytes, kept.data, kept.size);
    message->time_us = process->world->now_us;
    message->request.op = request->op;
    *(zk_request_is_multi(request) ? &message->request.body : &message->request.path) = kept;
    DL_APPEND(process->recent_messages, message);
    if (++process->recent_message_count > MOST_RECENT_MESSAGES) forget_oldest_message(process);
}

/* Up to the first character that could differ from run to run, or would need quoting. */
static void write_pattern(struct buffer *pattern, struct bytes path) {
    size_t size = 0, last_slash = 0;
    for (; size < path.size && path.data[size] > ' ' && !strchr("0123456789*?[\\\",\177", path.data[size]); size++)
        if (path.data[size] == '/') last_slash = size;
    buffer_append(pattern, path.data, size == path.size ? size : last_slash + 1);
    if (size < path.size) buffer_append_text(pattern, "*");
}

/* False if the recent messages do not reach back far enough to tell this message from others like it. */
static bool locate_trigger(const struct chaos *chaos, const struct node *process, struct command *fault) {
    const struct recent_message *oldest = process->recent_messages;
    int64_t known_from_us =
        oldest && process->recent_message_count == MOST_RECENT_MESSAGES ? oldest->time_us : chaos->began_us;
    struct occurrence occurrence = {known_from_us + 1, known_from_us, 0};
    for (const struct recent_message *message = process->recent_messages; message; message = message->next)
        if (message->time_us > known_from_us && trigger_matches(fault, process->name, &message->request))
            occurrence_count(&occurrence, message->time_us);
    fault->at_us = occurrence.at_us;
    fault->nth = occurrence.count;
    return chaos->world->now_us > known_from_us;
}

void chaos_aim(const struct stream *stream, const struct zk_request *request) {
    struct node *process = stream->client.node;
    struct world *world = process->world;
    struct chaos *chaos = world->chaos;
    if (!is_choosing(chaos)) return;
    add_message(process, request);
    struct command fault;
    if (!aim_draw_at_message(chaos->mix, stream, request, &fault)) return;
    int64_t pause_us;
    if (chaos->mix->manner == CASCADE && cascade_draw_sequel(chaos->mix, &pause_us))
        world_set_timer(world, &chaos->timer, world->now_us + pause_us);

    struct buffer pattern = {0};
    if (request->op != ZK_AUTH && bytes_start_with(request->path, bytes_of("/")))
        write_pattern(&pattern, request->path);
    fault.op = zk_op_family(request->op);
    fault.path = pattern.data;
    if (locate_trigger(chaos, process, &fault)) {
        note_choice(world, &fault);
        fault.nth = 1;
        trigger_arm(world, &fault, false, 0);
    }
    buffer_free(&pattern);
}

void chaos_note_hold(const struct node *process) {
    if (process->world->chaos->mix) aim_note_hold(process->world->chaos->mix, process);
}

/* ---- Bursts ---- */

static void begin_burst(struct chaos *chaos) {
    struct world *world = chaos->world;
    chaos->is_calm = false;
    chaos->began_us = world->now_us;
    if (world->plan == NULL) world_set_timer(world, &chaos->timer, world->now_us + mix_pause_us(chaos->mix));
    if (chaos->calm_us == 0 && !chaos->is_one_long_run) return;
    int64_t timeout_us = LEAST_TIMEOUT_TICKS * world->cluster.tick_us;
    FOR_EACH_NODE(node, world)
        if (node->session_timeout_us > timeout_us) timeout_us = node->session_timeout_us;
    int timeouts = chaos->calm_us > 0 ? TIMEOUTS_PER_BURST : TIMEOUTS_PER_MIX;
    world_set_timer(world, &chaos->phase_timer, world->now_us + timeouts * timeout_us);
}

static void forget_recent_messages(struct world *world) {
    FOR_EACH_NODE(node, world)
        while (node->recent_messages) forget_oldest_message(node);
}

static void end_burst(struct chaos *chaos, const char *news) {
    struct world *world = chaos->world;
    chaos->is_calm = true;
    if (world->plan == NULL) timers_cancel(&world->timers, &chaos->timer);
    timers_cancel(&world->timers, &chaos->disk_timer);
    world_tell(world, (struct event){.kind = EVENT_FAULT}, "%s", news);
    triggers_drop_chaotic(world, true);
    faults_undo_chaos(world);
    forget_recent_messages(world);
}

/* Without a calm, the faults of one mix stay in force into the next. */
static void change_phase(void *owner) {
    struct chaos *chaos = owner;
    struct world *world = chaos->world;
    if (chaos->calm_us > 0 && !chaos->is_calm) {
        end_burst(chaos, "chaos calms down");
        world_set_timer(world, &chaos->phase_timer, world->now_us + chaos->calm_us);
        return;
    }
    if (chaos->is_calm) world_tell(world, (struct event){.kind = EVENT_FAULT, .quiet = true}, "%s", "chaos goes on");
    mix_choose(chaos->mix, chaos->classes); /* while no victim runs, the last mix stays */
    begin_burst(chaos);
}

/* ---- Beginning and end ---- */

void chaos_init(struct world *world) {
    struct chaos *chaos = world->chaos = NEW(struct chaos);
    chaos->world = world;
    chaos->timer =
        (struct timer){.fire = world->plan ? follow_line : inject_timed_fault, .owner = chaos, .rank = RANK_DEPARTURE};
    chaos->phase_timer = (struct timer){.fire = change_phase, .owner = chaos, .rank = RANK_UNDO};
    if (world->plan) await_next_line(chaos);
}

static void seed_mix(struct chaos *chaos, uint64_t seed) {
    if (chaos->mix == NULL) chaos->mix = NEW(struct mix);
    chaos->mix->world = chaos->world;
    chaos->mix->random = random_stream(seed, "faults", 0);
}

void chaos_reseed(struct world *world, uint64_t seed) {
    seed_mix(world->chaos, seed);
    world->chaos->is_one_long_run = true;
    buffer_truncate(&world->chaos->faults, 0);
}

void chaos_branch(const struct node *process, bool is_at_a_message, uint64_t seed) {
    struct chaos *chaos = process->world->chaos;
    seed_mix(chaos, seed);
    branch_choose_manner(chaos->mix);
    if (!is_choosing(chaos)) return;
    int64_t pause_us = branch_begin(chaos->mix, chaos->classes, process, is_at_a_message);
    world_set_timer(chaos->world, &chaos->timer, chaos->world->now_us + pause_us);
}

const char *chaos_faults(const struct world *world) { return buffer_text(&world->chaos->faults); }

/* With NULL, none. */
static bool spare_all_but(struct world *world, const char *names) {
    struct node_list list = {0};
    bool are_found = names == NULL || world_find_all(world, names, &list);
    FOR_EACH_NODE(node, world) node->is_spared = names && are_found;
    for (size_t i = 0; i < list.count; i++) list.nodes[i]->is_spared = false;
    free(list.nodes);
    return are_found;
}

bool chaos_begin(struct world *world, const struct command *command) {
    struct chaos *chaos = world->chaos;
    unsigned classes = command->classes;
    if (chaos->is_running) return world_refuse(world, "chaos is running already");
    if (classes == 0 || (classes & ~(unsigned)(CHAOS_ALL | CHAOS_DISASTERS)))
        return world_refuse(world, "chaos needs one or more classes, such as ZKSIM_NETWORK | ZKSIM_CRASHES");
    if (chaos->mix == NULL) seed_mix(chaos, world->seed);
    if (!spare_all_but(world, command->nodes)) return false;
    if (!mix_choose(chaos->mix, classes)) {
        spare_all_but(world, NULL);
        if (command->nodes) return world_refuse(world, "none of these classes can hit %s now", command->nodes);
        return world_refuse(world, "chaos has no node to hit: it spares \"" SCENARIO_PROCESS
                                   "\", so run the code under test in a spawned process");
    }
    chaos->is_running = true;
    chaos->classes = classes;
    chaos->calm_us = command->for_us;
    world->counts.runs_with_chaos = world->plan == NULL;
    if (classes & (CHAOS_SERVERS | CHAOS_STALLS | CHAOS_EXPIRY | CHAOS_DISASTERS))
        rescue_stop(world);
    else
        rescue_start(world);
    world_tell(world, (struct event){.kind = EVENT_FAULT, .quiet = true}, "%s", CHAOS_BEGINS);
    begin_burst(chaos);
    return true;
}

bool chaos_is_running(const struct world *world) { return world->chaos->is_running; }

void chaos_end(struct world *world) {
    struct chaos *chaos = world->chaos;
    chaos->is_running = false;
    chaos->has_ended = true;
    timers_cancel(&world->timers, &chaos->phase_timer);
    end_burst(chaos, "chaos ends");
    spare_all_but(world, NULL);
}

void chaos_free(struct world *world) {
    forget_recent_messages(world);
    timers_cancel(&world->timers, &world->chaos->timer);
    timers_cancel(&world->timers, &world->chaos->disk_timer);
    timers_cancel(&world->timers, &world->chaos->phase_timer);
    buffer_free(&world->chaos->faults);
    if (world->chaos->mix) mix_free(world->chaos->mix);
    free(world->chaos->mix);
    free(world->chaos);
}
