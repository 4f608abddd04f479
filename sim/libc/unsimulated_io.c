/* Input and output that cannot be simulated. Each call fails the run by its name, since the real one would reach
 * the real network, wait in real time, or not know a simulated descriptor. */
#include <aio.h>
#include <netdb.h>
#include <resolv.h>
#include <sys/inotify.h>

#include "sim/libc/descriptor_calls.h"

#define NO_NAME_SERVER "there is no name server; use getaddrinfo"
#define PLAIN_CALLS "use read and write"
#define NO_NOTIFICATIONS "files are watched in real time; look at them with stat"

#define REFUSE_IF(condition, advice, type, name, parameters, ...) \
    INTERPOSER type name parameters { \
        if (current_thread && (condition)) cannot_simulate(#name, advice); \
        return REAL(name)(__VA_ARGS__); \
    }

#define QUESTION const char *name, int class, int type, unsigned char *answer, int room
#define MESSAGE const unsigned char *message, int size, unsigned char *answer, int room

// clang-format off
REFUSE_IF(true, NO_NAME_SERVER, int, getaddrinfo_a, (int mode, struct gaicb *list[], int count, struct sigevent *event),
          mode, list, count, event)
#if __GLIBC_PREREQ(2, 34) /* before that these are macros, for names in libresolv */
REFUSE_IF(true, NO_NAME_SERVER, int, res_query, (QUESTION), name, class, type, answer, room)
REFUSE_IF(true, NO_NAME_SERVER, int, res_search, (QUESTION), name, class, type, answer, room)
REFUSE_IF(true, NO_NAME_SERVER, int, res_send, (MESSAGE), message, size, answer, room)
REFUSE_IF(true, NO_NAME_SERVER, int, res_querydomain, (const char *host, QUESTION), host, name, class, type, answer, room)
REFUSE_IF(true, NO_NAME_SERVER, int, res_nquery, (res_state state, QUESTION), state, name, class, type, answer, room)
REFUSE_IF(true, NO_NAME_SERVER, int, res_nsearch, (res_state state, QUESTION), state, name, class, type, answer, room)
REFUSE_IF(true, NO_NAME_SERVER, int, res_nsend, (res_state state, MESSAGE), state, message, size, answer, room)
REFUSE_IF(true, NO_NAME_SERVER, int, res_nquerydomain, (res_state state, const char *host, QUESTION),
          state, host, name, class, type, answer, room)
#endif

REFUSE_IF(true, NO_NOTIFICATIONS, int, inotify_init, (void), )
REFUSE_IF(true, NO_NOTIFICATIONS, int, inotify_init1, (int flags), flags)

REFUSE_IF(true, PLAIN_CALLS, int, aio_read, (struct aiocb *request), request)
REFUSE_IF(true, PLAIN_CALLS, int, aio_write, (struct aiocb *request), request)
REFUSE_IF(true, PLAIN_CALLS, int, aio_read64, (struct aiocb64 *request), request)
REFUSE_IF(true, PLAIN_CALLS, int, aio_write64, (struct aiocb64 *request), request)
REFUSE_IF(true, PLAIN_CALLS, int, sendmmsg, (int number, struct mmsghdr *messages, unsigned count, int flags),
          number, messages, count, flags)
REFUSE_IF(true, PLAIN_CALLS, int, recvmmsg,
          (int number, struct mmsghdr *messages, unsigned count, int flags, struct timespec *timeout),
          number, messages, count, flags, timeout)
REFUSE_IF(descriptor_file(from) || descriptor_file(to), PLAIN_CALLS, ssize_t, splice,
          (int from, off64_t *from_offset, int to, off64_t *to_offset, size_t size, unsigned flags),
          from, from_offset, to, to_offset, size, flags)
REFUSE_IF(descriptor_file(from) || descriptor_file(to), PLAIN_CALLS, ssize_t, tee,
          (int from, int to, size_t size, unsigned flags), from, to, size, flags)
REFUSE_IF(descriptor_file(number), PLAIN_CALLS, ssize_t, vmsplice,
          (int number, const struct iovec *parts, size_t count, unsigned flags), number, parts, count, flags)
// clang-format on
