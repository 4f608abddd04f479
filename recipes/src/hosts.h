/* The list of servers in a connect string. */
#ifndef ZKREC_HOSTS_H
#define ZKREC_HOSTS_H

#include <stdbool.h>

/* Whether `hosts` is "host:port,host:port" in a form that libzookeeper reads as it is meant. */
bool zkrec__hosts_are_valid(const char *hosts);

/* libzookeeper moves on by two addresses after each failure, so of an even number it only ever tries
 * half. Returns a copy of `hosts` that resolves to an odd number, or NULL if there is no memory. It may
 * wait for the resolver. */
char *zkrec__hosts_made_odd(const char *hosts);

#endif
