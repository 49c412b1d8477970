/* Untrusted bytes as the text of an element or a quoted attribute, in XML or HTML. */
#ifndef OFFCPU_FLAME_XML_H
#define OFFCPU_FLAME_XML_H

#include <stddef.h>
#include <stdio.h>

/* A control character becomes a space; what is not UTF-8, or XML forbids, becomes U+FFFD. */
void xml__write_text(const char *text, FILE *out);

/* The same for at most so many characters. */
void xml__write_prefix(const char *text, size_t characters, FILE *out);

#endif
