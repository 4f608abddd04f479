/* Says which exception nobody caught. zksim is C, so it finds the C++ runtime's calls by their linker names. */
#include "sim/runtime/exceptions.h"

#include <dlfcn.h>

#include "sim/runtime/diagnosis.h"

typedef void handler(void);

/* The start of std::type_info, and of any object whose first base is std::exception, as the Itanium ABI has them. */
struct type {
    const struct {
        void *destructors[2], *is_pointer, *is_function;
        bool (*catches)(const struct type *type, const struct type *thrown, void **object, unsigned outer);
    } * methods;
    const char *name;
};

struct exception {
    const struct {
        void *destructors[2];
        const char *(*what)(const struct exception *exception);
    } * methods;
};

#define FIND(type, name) ((type)dlsym(RTLD_DEFAULT, name))

static handler *earlier_handler;

/* std::current_exception returns a pointer in a class that is not trivial, and so through a hidden argument. */
struct exception_pointer {
    void *object, *padding[3];
};

static const char *what_of(const struct type *thrown) {
    const struct type *standard = FIND(const struct type *, "_ZTISt9exception");
    void *object = FIND(struct exception_pointer(*)(void), "_ZSt17current_exceptionv")().object;
    if (!standard->methods->catches(standard, thrown, &object, 1)) return "it is no std::exception";
    const struct exception *exception = object;
    return exception->methods->what(exception);
}

static char *demangle(const char *name) {
    char *(*real)(const char *, char *, size_t *, int *) = FIND(__typeof__(real), "__cxa_demangle");
    char *plain = real ? real(name, NULL, NULL, NULL) : NULL;
    return plain ? plain : copy_of_text(name);
}

/* A C function called "f" would be taken for the type float. */
char *exceptions_demangle(const char *symbol) {
    return strncmp(symbol, "_Z", 2) == 0 ? demangle(symbol) : copy_of_text(symbol);
}

static void on_terminate(void) {
    if (current_thread == NULL) earlier_handler();
    const struct type *thrown = FIND(const struct type *(*)(void), "__cxa_current_exception_type")();
    if (thrown == NULL)
        runtime_fail("%s calls std::terminate without an exception, as a std::thread does that is destroyed unjoined",
                     thread_name(current_thread).text);
    const char *name = thrown->name + (*thrown->name == '*'); /* the mark of a type that is local to its file */
    runtime_fail("uncaught exception in %s: %s: %s", thread_name(current_thread).text, demangle(name), what_of(thrown));
}

void exceptions_catch_uncaught(void) {
    handler *(*set_terminate)(handler *) = FIND(handler * (*)(handler *), "_ZSt13set_terminatePFvvE");
    if (set_terminate && earlier_handler == NULL) earlier_handler = set_terminate(on_terminate);
}
