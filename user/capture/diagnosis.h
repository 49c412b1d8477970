/* Why a recording cannot start, in words that name the cure. */
#ifndef OFFCPU_FLAME_DIAGNOSIS_H
#define OFFCPU_FLAME_DIAGNOSIS_H

#include "base/error.h"

/* Looks for the known obstacles without loading anything. */
int diagnosis__check(struct error *err);

/* Explains why `step` ("load the BPF programs") failed with -errno `status`, and returns that. */
int diagnosis__explain(const char *step, int status, struct error *err);

#endif
