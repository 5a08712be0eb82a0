/* A toy workload with a past, at rest on its highest revision. */
#ifndef TESTS_SUPPORT_PAST_H
#define TESTS_SUPPORT_PAST_H

#include "tests/support/toy.h"

/*
 * A word for each revision: "TAG=NUMBERS@CREATED". So "a=1,3@-900 b=2@-600" is web:a, made 900 s
 * before the toy's start as revision 1, then web:b, and then web:a again. The revisions are web-a
 * and web-b. Only a Deployment's revisions remember their earlier numbers.
 */
void past_open(struct toy *toy, const char *kind, const char *revisions);
/* Applies "NAME PATCH" with toy_merge, or adds an item if it begins with a brace. NULL is skipped.
 */
void past_edit(struct toy *toy, const char *edit);
/* The same for an annotation's value, in which ' and '@12' stand as they do in the toy's JSON. */
void past_annotate(struct toy *toy, const char *name, const char *key, const char *value);

#endif
