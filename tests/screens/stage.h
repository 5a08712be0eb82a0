/* The screen on a stage: a real store, list and views, behind a session that the test controls. */
#ifndef TESTS_SCREENS_STAGE_H
#define TESTS_SCREENS_STAGE_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "api/session/log_stream.h"
#include "api/session/replay.h"
#include "api/session/runner.h"
#include "core/base/text.h"
#include "core/kinds/deployment.h"
#include "core/ops/action/action.h"
#include "tui/screen/screen.h"

struct replay {
    struct replay_position position;
};

struct run {
    struct run_handler handler;
    int started, confirmed, cancelled;
};

struct log_stream {
    struct log_handler handler;
    char request[256]; /* "POD CONTAINER current|previous" */
    bool open;
};

struct session {
    struct store *store;
    struct workload_list *workloads;
    struct scope scope;
    struct health health;
    millis now;
    bool read_only;
    char context[64], namespace[64];
    struct replay replay;
    struct run run;
    struct log_stream log;
    void (*amend)(struct rollout_view *view); /* gives views what other kinds would */

    struct screen *screen;
    struct canvas canvas;
    int width, height;
    bool ascii;
    millis steady;
    millis lasts; /* what the last drawing returned */
    char *text;   /* the last drawing */
    struct arena arena;
};

/* What the screen last asked for. Its strings are in `asked_text`. */
extern struct action_request asked;
extern char asked_text[256];

/* Adds an object, written with ' for ". */
PRINTF_LIKE(3, 4)
void put(struct session *stage, const struct resource *resource, const char *format, ...);
const char *draw(struct session *stage);

/* Sends bytes as a terminal would, in one read. */
void arrive(struct session *stage, const char *bytes);

/* Types each byte on its own. */
void press(struct session *stage, const char *keys);

/* The first line that holds `text`; the test fails if there is none. */
const char *line_with(struct session *stage, const char *text);
void expect(struct session *stage, const char *text);
void expect_beside(struct session *stage, const char *anchor, const char *text);
void expect_no(struct session *stage, const char *text);

/* The cell at which `text` first begins. */
const struct cell *cell_of(struct session *stage, const char *text);
void click_on(struct session *stage, const char *text);

/* An empty, live namespace at 80x24. */
struct session *stage_open(void);
void stage_load(struct session *stage, const struct resource *resource);
int stage_close(void **state);

#endif
