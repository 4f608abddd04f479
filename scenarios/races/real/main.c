/* Plays the scripts of the exhibits that are linked in, flawed and fixed, against a real server: all at once, each
 * in a process of its own. */
#include <sys/wait.h>
#include <unistd.h>

#include "kit/exhibit.h"
#include "real/stand_ins.h"

int main(int count, char **arguments) {
    long port = count == 2 ? strtol(arguments[1], NULL, 10) : 0;
    if (port < 1 || port > UINT16_MAX) {
        fprintf(stderr, "usage: %s PORT, of a ZooKeeper on 127.0.0.1 whose tick is 2 s or less\n", arguments[0]);
        return 2;
    }
    for (size_t play = 0; (exhibit = exhibits[play / 2]); play++) {
        is_fixed = play % 2;
        pid_t child = fork();
        if (child == 0) play_for_real((int)port);
        if (child < 0) abort();
    }
    bool are_right = true;
    for (int status; wait(&status) > 0;) are_right &= status == 0;
    return !are_right;
}
