#include "tests/screens/shop.h"

enum { USUAL_PODS = 3 };

const char *shop_template(struct session *stage, const char *name, int revision)
{
    return arena_printf(&stage->arena,
                        "'template':{'spec':{'containers':[{'name':'app','image':'r.io/%s:v%d'%s},"
                        "{'name':'proxy','image':'envoy:1'}]}}",
                        name, revision, revision == 1 ? ",'env':[{'name':'DB','value':'x'}]" : "");
}

void shop_set(struct session *stage, const char *name, int revision, int pods, int available,
              const char *since, const char *waiting)
{
    put(stage, RES_REPLICA_SETS,
        "{'metadata':{'name':'%s-r%d','uid':'%s-r%d','namespace':'shop','creationTimestamp':'%s',"
        "'annotations':{'deployment.kubernetes.io/revision':'%d',"
        "'kubernetes.io/change-cause':'release %d'},"
        "'ownerReferences':[{'uid':'%s','kind':'Deployment','controller':true}]},"
        "'spec':{'replicas':%d,%s},'status':{'replicas':%d,'availableReplicas':%d}}",
        name, revision, name, revision, since, revision, revision, name, pods,
        shop_template(stage, name, revision), pods, available);
    for (int i = pods; i < USUAL_PODS; i++)
        store_remove(stage->store, arena_printf(&stage->arena, "%s-r%d-p%d", name, revision, i));
    for (int i = 0; i < pods; i++) {
        put(stage, RES_PODS,
            "{'metadata':{'name':'%s-r%d-p%d','uid':'%s-r%d-p%d','namespace':'shop',"
            "'creationTimestamp':'%s','ownerReferences':[{'uid':'%s-r%d','controller':true}]},"
            "'spec':{'nodeName':'node-1','containers':[{'name':'app','image':'r.io/%s:v%d'},"
            "{'name':'proxy'}]},"
            "'status':{'phase':'Running','startTime':'%s',"
            "'conditions':[{'type':'Ready','status':'%s','lastTransitionTime':'%s'}],"
            "'containerStatuses':[{'name':'app','ready':%s,'state':{%s}}]}}",
            name, revision, i, name, revision, i, since, name, revision, name, revision, since,
            waiting ? "False" : "True", since, waiting ? "false" : "true",
            waiting ? waiting : "'running':{}");
    }
}

void shop_deployment(struct session *stage, const char *name, enum rollout rollout)
{
    shop_labelled(stage, name, rollout, "");
}

void shop_labelled(struct session *stage, const char *name, enum rollout rollout,
                   const char *labels)
{
    bool done = rollout == FINISHED, paused = rollout == PAUSED || rollout == PAUSED_AND_DOWN;
    int available = rollout == PAUSED_AND_DOWN ? 0 : 3;
    put(stage, RES_DEPLOYMENTS,
        "{'metadata':{'name':'%s','uid':'%s','namespace':'shop','generation':2,'labels':{%s},"
        "'creationTimestamp':'" LONG_AGO "'},"
        "'spec':{'replicas':3,'paused':%s,'minReadySeconds':30,%s,"
        "'strategy':{'rollingUpdate':{'maxSurge':1,'maxUnavailable':0}}},"
        "'status':{'observedGeneration':2,'replicas':%d,'updatedReplicas':%d,'readyReplicas':3,"
        "'availableReplicas':%d,'conditions':[{'type':'Progressing','status':'True','reason':'%s',"
        "'message':'In its own words.','lastUpdateTime':'%s','lastTransitionTime':'" LONG_AGO
        "'}]}}",
        name, name, labels, paused ? "true" : "false", shop_template(stage, name, 2), done ? 3 : 4,
        done ? 3 : 1, available, done ? "NewReplicaSetAvailable" : "ReplicaSetUpdated",
        done ? LONG_AGO : JUST_NOW);
    shop_set(stage, name, 1, done ? 0 : available, done ? 0 : available, LONG_AGO, NULL);
    shop_set(stage, name, 2, done ? 3 : 1, done ? 3 : 0, done ? LONG_AGO : JUST_NOW,
             rollout == UNPULLABLE ? "'waiting':{'reason':'ImagePullBackOff',"
                                     "'message':'no such \\u001b[31mtag\\u001b]0;title\\u0007'}"
                                   : NULL);
}

int shop_open_empty(void **state)
{
    struct session *stage = *state = stage_open();
    RESOURCE_EACH (resource)
        stage_load(stage, resource);
    return 0;
}

int shop_open(void **state)
{
    shop_open_empty(state);
    shop_deployment(*state, "api", FINISHED);
    shop_deployment(*state, "checkout", UNPULLABLE);
    shop_deployment(*state, "search", PAUSED);
    shop_deployment(*state, "web", WARMING);
    draw(*state);
    return 0;
}
