/* Turns C++'s std::terminate into a verdict, if the program has a C++ runtime. */
#ifndef SIM_RUNTIME_EXCEPTIONS_H
#define SIM_RUNTIME_EXCEPTIONS_H

/* Children inherit this. */
void exceptions_catch_uncaught(void);
/* A function's name as its source has it, for free(). */
char *exceptions_demangle(const char *symbol);

#endif
