/* Names of kernel functions, those of modules and BPF programs included. */
#ifndef OFFCPU_FLAME_KALLSYMS_H
#define OFFCPU_FLAME_KALLSYMS_H

#include "base/error.h"

#include <stdint.h>

struct kallsyms;

/* Fails, naming the setting at fault, when the kernel hides its addresses. */
int kallsyms__load(struct kallsyms **out, struct error *err);

/* The same from any descriptor in the format of /proc/kallsyms. */
int kallsyms__read(int fd, struct kallsyms **out, struct error *err);

void kallsyms__free(struct kallsyms *kallsyms); /* accepts NULL */

/* NULL if no function covers the address. *module is "" for the kernel proper. */
const char *kallsyms__find(const struct kallsyms *kallsyms, uint64_t address, const char **module);

/* The function called `name`, with whatever suffix the compiler gave it (".isra.0"), or NULL. */
const char *kallsyms__spelling(const struct kallsyms *kallsyms, const char *name);

#endif
