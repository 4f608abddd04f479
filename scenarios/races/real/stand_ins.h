/* The few calls of zksim.h that some scripts need, in real time and on a real server. A process is a thread. */
#ifndef SCENARIOS_RACES_STAND_INS_H
#define SCENARIOS_RACES_STAND_INS_H

/* Plays the script of the current exhibit against the server on that loopback port, beneath a new znode. It ends
 * the program, with status 0 if the script passes in its fixed form or fails for its own reason in the flawed one. */
_Noreturn void play_for_real(int port);

#endif
