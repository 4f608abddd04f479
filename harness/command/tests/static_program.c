/* A program that no preloaded library reaches. With an argument it waits. */
#include <unistd.h>

int main(int count, char **arguments) {
    (void)arguments;
    return count > 1 ? pause() : 0;
}
