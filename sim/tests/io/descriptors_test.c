/* Calls that take any descriptor treat simulated ones as Linux treats its own. */
#include <sys/sendfile.h>
#include <sys/stat.h>

#include "sim/tests/io/kit.h"

int __dprintf_chk(int number, int level, const char *format, ...);
ssize_t __recvfrom_chk(int number, void *data, size_t size, size_t room, int flags, struct sockaddr *from,
                       socklen_t *from_size);

static void stdio_reads_and_writes_a_socket(void) {
    int ends[2];
    char line[16] = "";
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    FILE *in = fdopen(ends[0], "r"), *out = fdopen(ends[1], "w");
    assert_int_equal(fileno(out), ends[1]);
    fputs("last", out);
    assert_int_equal(dprintf(ends[1], "%d ", 1) + __dprintf_chk(ends[1], 1, "%d\n", 2), 4);
    assert_true(__recvfrom_chk(ends[0], line, 2, sizeof line, MSG_PEEK, NULL, NULL) == 2 && line[0] == '1');
    assert_string_equal(fgets(line, sizeof line, in), "1 2\n");
    assert_int_equal(fclose(out), 0);
    assert_string_equal(fgets(line, sizeof line, in), "last");
    assert_true(feof(in) && fclose(in) == 0);
    assert_fails(fcntl(ends[0], F_GETFD), EBADF);
}

static void dup2_replaces_and_fstat_tells_the_kind(void) {
    int ends[2], pair[2];
    struct stat status;
    assert_int_equal(pipe(ends) | socketpair(AF_UNIX, SOCK_STREAM, 0, pair), 0);
    assert_true(fstat(ends[1], &status) == 0 && S_ISFIFO(status.st_mode));
    assert_fails(send(ends[1], "x", 1, 0), ENOTSOCK);
    assert_int_equal(dup2(pair[0], ends[1]), ends[1]);
    assert_true(fstat(ends[1], &status) == 0 && S_ISSOCK(status.st_mode));
    assert_int_equal(read(ends[0], &(char){0}, 1), 0);
}

static void sendfile_feeds_a_socket(void) {
    int file = open_in_folder("load"), pair[2];
    char text[8] = "";
    off_t offset = 1;
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, pair), 0);
    assert_int_equal(pwrite(file, "abcd", 4, 0), 4);
    assert_true(sendfile(pair[0], file, &offset, 9) == 3 && offset == 4);
    assert_true(sendfile(pair[0], file, NULL, 2) == 2 && lseek(file, 0, SEEK_CUR) == 2);
    assert_int_equal(read(pair[1], text, sizeof text), 5);
    assert_string_equal(text, "bcdab");
}

static void a_socket_as_standard_input(void) { dup2(socket(AF_INET, SOCK_STREAM, 0), STDIN_FILENO); }
static void a_splice(void) { splice(open_in_folder("load"), NULL, socket(AF_INET, SOCK_STREAM, 0), NULL, 1, 0); }

int main(void) {
    const struct CMUnitTest tests[] = {
        both_ways(stdio_reads_and_writes_a_socket),
        both_ways(dup2_replaces_and_fstat_tells_the_kind),
        both_ways(sendfile_feeds_a_socket),
        fails_with(a_socket_as_standard_input, "between a real and a simulated descriptor, which cannot be simulated"),
        fails_with(a_splice, "calls splice, which cannot be simulated"),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
