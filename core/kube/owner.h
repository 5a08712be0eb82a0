#ifndef CORE_KUBE_OWNER_H
#define CORE_KUBE_OWNER_H

#include "core/json/json.h"

/* The owner reference that is marked as the object's controller, or NULL. The server allows one. */
const cJSON *owner_controller(const cJSON *object);

#endif
