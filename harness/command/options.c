/* Reads the options that `serve` and `exec` share. */
#include "harness/command/options.h"

#include <errno.h>
#include <limits.h>

#include "harness/command/command.h"

enum { MOST_SPEED = 1000 };

int number_from(const char *source, const char *text, long least, long most) {
    char *end;
    errno = 0;
    long number = strtol(text, &end, 10);
    if (errno || end == text || end[strspn(end, " \t\r\n")] || number < least || number > most)
        exit_with(STATUS_MISUSE, "%s is \"%s\"; it takes a whole number from %ld to %ld", source, text, least, most);
    return (int)number;
}

static int64_t duration_us_for(const char *option) {
    int64_t us;
    if (!duration_parse(optarg, MILLISECOND_US, &us) || us < MILLISECOND_US)
        exit_with(STATUS_MISUSE, "%s is \"%s\"; it takes milliseconds from 1, or a duration such as 2s", option,
                  optarg);
    return us - us % MILLISECOND_US;
}

static const char *path_for(const char *option) {
    if (*optarg == '\0') exit_with(STATUS_MISUSE, "%s is empty; it takes a path", option);
    return optarg;
}

struct options read_options(int count, char **arguments, const char *usage) {
    static const struct option known[] = {
        {"servers", required_argument, NULL, 's'},
        {"port", required_argument, NULL, 'p'},
        {"tick", required_argument, NULL, 't'},
        {"observers", required_argument, NULL, 'o'},
        {"read-only-mode", no_argument, NULL, 'r'},
        {"reap-interval", required_argument, NULL, 'i'},
        {"connections", required_argument, NULL, 'c'},
        {"speed", required_argument, NULL, 'x'},
        {"control", required_argument, NULL, 'C'},
        {"trace", required_argument, NULL, 'T'},
        {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'V'},
        {0},
    };
    struct options options = {.tcp.speed = 1};
    struct zk_options *cluster = &options.tcp.cluster;
    for (int option; (option = next_leading_option(count, arguments, known, usage)) != -1;) {
        switch (option) {
        case 's': cluster->voters = number_from("--servers", optarg, 1, 7); break;
        case 'p': options.tcp.first_port = number_from("--port", optarg, 0, UINT16_MAX); break;
        case 't': cluster->tick_us = duration_us_for("--tick"); break;
        case 'o': cluster->observers = number_from("--observers", optarg, 0, 5); break;
        case 'r': cluster->read_only_mode = true; break;
        case 'i': cluster->reap_interval_us = duration_us_for("--reap-interval"); break;
        case 'x': options.tcp.speed = number_from("--speed", optarg, 1, MOST_SPEED); break;
        case 'C': options.control = path_for("--control"); break;
        case 'T': options.trace = path_for("--trace"); break;
        default:
            cluster->connections_per_address = number_from("--connections", optarg, 0, INT_MAX);
            if (cluster->connections_per_address == 0) cluster->connections_per_address = -1;
        }
    }
    options.operands = arguments + optind;
    return options;
}
