/* Prints a reply of the control protocol for a person, or for a shell's $(...). */
#ifndef HARNESS_COMMAND_SHOW_H
#define HARNESS_COMMAND_SHOW_H

#include <jansson.h>

void show_reply(const json_t *reply);

#endif
