/* A run's private folder, which goes when the process or a fork of it exits. */
#ifndef HARNESS_COMMAND_FOLDER_H
#define HARNESS_COMMAND_FOLDER_H

void folder_make(void);
/* For free(). The path is absolute, and fit for a socket and for LD_PRELOAD. */
char *folder_path(const char *name, const char *ending);

#endif
