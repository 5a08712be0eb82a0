/* Deployments for the stage, each with two revisions. */
#ifndef TESTS_SCREENS_SHOP_H
#define TESTS_SCREENS_SHOP_H

#include "tests/screens/stage.h"

#define LONG_AGO "2026-03-01T09:00:00Z"
#define JUST_NOW "2026-03-04T11:59:50Z"

enum rollout { FINISHED, UNPULLABLE, WARMING, PAUSED, PAUSED_AND_DOWN };

const char *shop_template(struct session *stage, const char *name, int revision);
void shop_set(struct session *stage, const char *name, int revision, int pods, int available,
              const char *since, const char *waiting);
/* With these labels, written as for put. */
void shop_labelled(struct session *stage, const char *name, enum rollout rollout,
                   const char *labels);
void shop_deployment(struct session *stage, const char *name, enum rollout rollout);
int shop_open_empty(void **state);

/* In the list's order: checkout, search, web, api. */
int shop_open(void **state);

#define IN_SHOP(test) cmocka_unit_test_setup_teardown(test, shop_open, stage_close)
#define IN_EMPTY_SHOP(test) cmocka_unit_test_setup_teardown(test, shop_open_empty, stage_close)

#endif
