#include "core/kube/owner.h"

const cJSON *owner_controller(const cJSON *object)
{
    JSON_EACH (owner, json_get(object, "metadata.ownerReferences"))
        if (json_true(owner, "controller"))
            return owner;
    return NULL;
}
