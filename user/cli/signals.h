/* Ctrl-C and its kin, as something to poll for. */
#ifndef OFFCPU_FLAME_SIGNALS_H
#define OFFCPU_FLAME_SIGNALS_H

/*
 * From now on SIGINT, SIGTERM and SIGHUP are counted, and only the third ends the program.
 * Returns a descriptor that they and SIGCHLD make readable, or -1.
 */
int signals__catch(void);

/* The handler of that third signal calls `tidy`, which must be safe there. */
void signals__before_dying(void (*tidy)(void));

unsigned int signals__count(void);
void signals__drain(void); /* makes the descriptor unreadable again */

#endif
