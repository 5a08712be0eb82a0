/* A model of the API server and the replication controller, for a rolling update to run against. */
#ifndef TESTS_SUPPORT_CONTROLLER_MODEL_H
#define TESTS_SUPPORT_CONTROLLER_MODEL_H

#include "core/ops/rolling_update/rolling_update.h"
#include "tests/support/fixture.h"

#define START ((millis)1767362400000)
#define NEVER INT32_MAX

enum { COUNT_OF_PODS = 3 };

struct cluster {
    cJSON *controllers, *pods;
    struct arena arena;
    millis now;
    bool lagging; /* the controller acts only while the operation sleeps */
    int made, born, requests;
    int least_available, most_pods;
    int fail_at,
        fail_with; /* that request gets this status; with 0 it is carried out, unanswered */
    void (*before_write)(struct cluster *cluster, const struct request *request);
    struct buf scales; /* "+1@0 -2@60": each count, and the second at which it was set */
    struct error result;
};

const char *model_uid(const cJSON *object);
const char *model_owner(const cJSON *pod);
void model_set_owner(struct cluster *cluster, cJSON *pod, const cJSON *owner);
cJSON *model_add_pod(struct cluster *cluster, const cJSON *owner);
const char *model_image(const cJSON *pod);
/* A pod is ready a second after it was made, unless its image is `bad`. */
void model_settle(struct cluster *cluster);
cJSON *model_find(const cJSON *list, const char *name);
/* False if it was stopped, after that many requests. */
bool model_run(struct cluster *cluster, struct update_request request, int most_requests);
struct cluster model_new(bool lagging);
void model_free(struct cluster *cluster);

#endif
