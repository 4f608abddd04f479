/* What a run needs to know of the cmocka adapter. */
#ifndef HARNESS_API_CMOCKA_H
#define HARNESS_API_CMOCKA_H

/* cmocka calls exit when mock() or check_expected() fails outside its own thread. This fails the run instead. */
void cmocka_before_exit(void);

#endif
