#include "circuit/dense/schedule.h"
void ud_schedule_store_free(ud_schedule_store *store) { (void)store; }
