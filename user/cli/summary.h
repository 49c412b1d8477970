/* The few lines on stderr that close a recording. */
#ifndef OFFCPU_FLAME_SUMMARY_H
#define OFFCPU_FLAME_SUMMARY_H

#include "profile/profile.h"

/* Where the threads' time went. Call it before filters remove samples. */
void summary__print_accounts(const struct profile *profile);

/* The longest waits and who ended them; for a profile of CPU samples, the hottest functions. */
void summary__print_top(const struct profile *profile);

/* How much is whole, named, estimated and lost, and the profile's notes. */
void summary__print_quality(const struct profile *profile);

#endif
