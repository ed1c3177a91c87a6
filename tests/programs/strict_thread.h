/** Catches a thread that takes a lock or makes a system call. The benchmarks use it too. */
#ifndef STRICT_THREAD_H
#define STRICT_THREAD_H

/** From now on the calling thread's locks are counted, and a system call kills the process. */
void forbid_waiting(void);

/** The only way out for such a thread, since even ending is a system call. */
_Noreturn void sleep_for_good(void);

long forbidden_locks_taken(void);

#endif
