#include "tests/support/past.h"

#include <stdlib.h>
#include <string.h>

#include "core/base/text.h"

#define TEMPLATE "'template':{'spec':{'containers':[{'name':'app','image':'web:%c'}]}}"

static long add_revision(struct toy *toy, bool deployment, const char *word)
{
    char *numbers = arena_strndup(&toy->arena, word + 2, strcspn(word + 2, "@"));
    char *comma = strrchr(numbers, ',');
    long number = strtol(comma ? comma + 1 : numbers, NULL, 10);
    if (comma)
        *comma = '\0';
    const char *metadata = arena_printf(
        &toy->arena,
        "'apiVersion':'apps/v1','metadata':{'name':'web-%c','creationTimestamp':'@%ld',"
        "'ownerReferences':[{'uid':'web','controller':true}],'annotations':{"
        "'deployment.kubernetes.io/revision':'%ld','%s':'%s'}}",
        *word, strtol(strchr(word, '@') + 1, NULL, 10), number,
        comma ? "deployment.kubernetes.io/revision-history" : "unread", numbers);
    toy_add(toy,
            deployment
                ? arena_printf(&toy->arena,
                               "{'kind':'ReplicaSet',%s,'spec':{'replicas':0," TEMPLATE "}}",
                               metadata, *word)
                : arena_printf(
                      &toy->arena,
                      "{'kind':'ControllerRevision',%s,'revision':%ld,'data':{'spec':{" TEMPLATE
                      "}}}",
                      metadata, number, *word));
    return number;
}

void past_open(struct toy *toy, const char *kind, const char *revisions)
{
    static const char *const unwanted[] = { "web-1", "web-2", "old", "new" };
    bool deployment = text_is(kind, "Deployment");
    toy_open(toy, kind);
    for (size_t i = 0; i < COUNT(unwanted); i++)
        toy_remove(toy, unwanted[i]);
    long highest = 0;
    char tag = 0;
    for (const char *word = revisions; word;
         word = strchr(word, ' ') ? strchr(word, ' ') + 1 : NULL) {
        long number = add_revision(toy, deployment, word);
        if (number > highest)
            tag = *word;
        highest = MAX(highest, number);
    }
    const char *name = arena_printf(&toy->arena, "web-%c", tag);
    toy_merge(toy, "web",
              arena_printf(&toy->arena,
                           "{'metadata':{'creationTimestamp':'@-90000'},'spec':{" TEMPLATE "},"
                           "'status':{'replicas':1,'currentRevision':'%s','updateRevision':'%s'}}",
                           tag, name, name));
    if (deployment)
        toy_merge(toy, name,
                  "{'spec':{'replicas':1},'status':{'replicas':1,'availableReplicas':1}}");
    toy_add_pod(toy, "pod", 1, -80000);
    toy_merge(toy, "pod", POD_READY(-80000));
    toy_merge(toy, "pod",
              arena_printf(&toy->arena,
                           "{'metadata':{'labels':{'controller-revision-hash':'%s'},"
                           "'ownerReferences':[{'uid':'%s','controller':true}]}}",
                           name, deployment ? name : "web"));
}

void past_edit(struct toy *toy, const char *edit)
{
    if (edit && *edit == '{')
        toy_add(toy, edit);
    else if (edit)
        toy_merge(toy, arena_strndup(&toy->arena, edit, strcspn(edit, " ")), strchr(edit, ' '));
}

void past_annotate(struct toy *toy, const char *name, const char *key, const char *value)
{
    struct buf text = { 0 };
    while (value && *value) {
        char *end;
        if (text_starts(value, "'@")) {
            buf_printf(&text, "\"%s", chrono_time(AT(strtol(value + 2, &end, 10))).text);
            value = end;
        } else {
            buf_putc(&text, *value == '\'' ? '"' : *value);
            value++;
        }
    }
    toy_merge(toy, name, "{'metadata':{'annotations':{}}}");
    if (value)
        json_set_member(json_get(toy_item(toy, name), "metadata.annotations"), key,
                        cJSON_CreateString(text.data));
    buf_free(&text);
}
