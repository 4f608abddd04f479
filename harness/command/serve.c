/* `zksim serve`: the ensemble on real TCP, until a signal ends it. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <unistd.h>

#include <zksim/server.h>

#include "harness/command/command.h"
#include "sim/world/duration.h"
#include "sim/world/timers.h"

static const char USAGE[] =
    "usage: zksim serve [OPTION...]\n"
    "\n"
    "Serves ZooKeeper on 127.0.0.1 until SIGINT or SIGTERM. Once it serves, it prints the connect string.\n"
    "Data lives in memory only, and is gone when it ends.\n"
    "\n"
    "  --servers N         1 to 7 (default 1, a standalone server)\n"
    "  --port PORT         of the first server, with the others on the next ports (default: any free ones)\n"
    "  --tick MS           tickTime, which clamps session timeouts to 2..20 ticks (default 2000)\n"
    "  --observers N       up to 5 more servers, which do not vote\n"
    "  --read-only-mode    a server without a quorum serves read-only clients\n"
    "  --reap-interval MS  between sweeps for empty containers and TTL nodes (default 60000)\n"
    "  --connections N     to one server from one address (default 60; 0 for any number)\n"
    "  --help, --version\n";

static int number_for(const char *option, long least, long most) {
    char *end;
    errno = 0;
    long number = strtol(optarg, &end, 10);
    if (errno || end == optarg || end[strspn(end, " \t\r\n")] || number < least || number > most)
        exit_with(STATUS_MISUSE, "%s is \"%s\"; it takes a whole number from %ld to %ld", option, optarg, least, most);
    return (int)number;
}

static int64_t milliseconds_for(const char *option) {
    int64_t us;
    if (!duration_parse(optarg, MILLISECOND_US, &us) || us < MILLISECOND_US)
        exit_with(STATUS_MISUSE, "%s is \"%s\"; it takes milliseconds from 1, or a duration such as 2s", option,
                  optarg);
    return us / MILLISECOND_US;
}

static zksim_server_options read_options(int count, char **arguments) {
    static const struct option known[] = {
        {"servers", required_argument, NULL, 's'},     {"port", required_argument, NULL, 'p'},
        {"tick", required_argument, NULL, 't'},        {"observers", required_argument, NULL, 'o'},
        {"read-only-mode", no_argument, NULL, 'r'},    {"reap-interval", required_argument, NULL, 'i'},
        {"connections", required_argument, NULL, 'c'}, {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'V'},           {0},
    };
    zksim_server_options options = {0};
    for (int option; (option = next_option(count, arguments, known, USAGE)) != -1;) {
        switch (option) {
        case 's': options.servers = number_for("--servers", 1, 7); break;
        case 'p': options.port = number_for("--port", 0, UINT16_MAX); break;
        case 't': options.tick_ms = milliseconds_for("--tick"); break;
        case 'o': options.observers = number_for("--observers", 0, 5); break;
        case 'r': options.read_only_mode = true; break;
        case 'i': options.reap_interval_ms = milliseconds_for("--reap-interval"); break;
        default:
            options.connections_per_address = number_for("--connections", 0, INT_MAX);
            if (options.connections_per_address == 0) options.connections_per_address = -1;
        }
    }
    if (optind < count) exit_with(STATUS_MISUSE, "serve takes only options, not \"%s\"\n%s", arguments[optind], USAGE);
    return options;
}

/* libuv aborts on closing a descriptor of its own that has the number of a standard stream. */
static void fill_standard_streams(void) {
    for (int number = STDIN_FILENO; number <= STDERR_FILENO; number++)
        if (fcntl(number, F_GETFD) < 0 && open("/dev/null", O_RDWR) < 0)
            exit_with(STATUS_FAILED, "cannot open /dev/null: %s", strerror(errno));
}

int serve_command(int count, char **arguments) {
    zksim_server_options options = read_options(count, arguments);
    fill_standard_streams();
    sigset_t endings;
    sigemptyset(&endings);
    sigaddset(&endings, SIGINT);
    sigaddset(&endings, SIGTERM);
    sigprocmask(SIG_BLOCK, &endings, NULL);

    zksim_server *cluster = zksim_server_start(&options);
    if (cluster == NULL) exit_with(STATUS_FAILED, "%s", zksim_server_error());
    int error = puts(zksim_server_hosts(cluster)) < 0 || fflush(stdout) != 0 ? errno : 0;
    if (error == 0) sigwait(&endings, &(int){0});
    zksim_server_close(cluster);
    if (error) exit_with(STATUS_FAILED, "cannot print the connect string: %s", strerror(error));
    return 0;
}
