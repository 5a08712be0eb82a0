#include "tui/settings/config.h"

#include <fnmatch.h>
#include <stdlib.h>

#include "core/base/text.h"
#include "core/json/document.h"
#include "tui/settings/colour.h"
#include "tui/settings/user_file.h"

struct config {
    cJSON *documents;
};

static bool check_setting(const cJSON *setting, struct error *err)
{
    const char *key = setting->string;
    const char *text = cJSON_GetStringValue(setting);
    struct colour colour;
    if (text_is(key, "read-only"))
        return cJSON_IsBool(setting) ||
               error_set(err, ERR_USAGE, "read-only must be true or false");
    if (text_is(key, "theme"))
        return (text && *text) || error_set(err, ERR_USAGE, "theme must be a theme's name");
    if (text_is(key, "header")) {
        return (text && colour_parse(text, &colour)) ||
               error_set(err, ERR_USAGE, "header must be a colour, such as red or \"#b00020\"");
    }
    /* Passing over a misspelt read-only would leave production unlocked. */
    return error_set(err, ERR_USAGE,
                     "unknown setting \"%s\". The settings are theme, read-only and header", key);
}

static bool check_contexts(const cJSON *contexts, struct error *err)
{
    if (!cJSON_IsObject(contexts) && !cJSON_IsNull(contexts))
        return error_set(err, ERR_USAGE, "contexts must map names or patterns to settings");
    JSON_EACH (context, contexts) {
        if (!cJSON_IsObject(context) && !cJSON_IsNull(context))
            return error_set(err, ERR_USAGE, "context \"%s\" must hold settings", context->string);
        JSON_EACH (setting, context) {
            if (!check_setting(setting, err))
                return error_wrap(err, "context \"%s\"", context->string);
        }
    }
    return true;
}

static bool check_documents(const cJSON *documents, struct error *err)
{
    const cJSON *root = json_first(documents);
    if (root && (root->next || !cJSON_IsObject(root)))
        return error_set(err, ERR_USAGE, "expected one mapping of settings");
    JSON_EACH (setting, root) {
        bool contexts = text_is(setting->string, "contexts");
        if (!(contexts ? check_contexts(setting, err) : check_setting(setting, err)))
            return false;
    }
    return true;
}

/* YAML reads `header: 160` as a number. */
static void spell_numbers(cJSON *node)
{
    if (cJSON_IsNumber(json_member(node, "header"))) {
        char *text = json_print(json_member(node, "header"));
        json_set_member(node, "header", cJSON_CreateString(text));
        free(text);
    }
    JSON_EACH (child, node) {
        spell_numbers(child);
    }
}

bool config_parse(const char *name, const char *text, size_t len, struct config **out,
                  struct error *err)
{
    cJSON *documents = NULL;
    if (len && !document_parse(name, text, len, &documents, err))
        return false;
    spell_numbers(documents);
    if (!check_documents(documents, err)) {
        cJSON_Delete(documents);
        return error_wrap(err, "%s", name);
    }
    *out = xmalloc(sizeof **out);
    (*out)->documents = documents;
    return true;
}

bool config_load(struct config **out, struct error *err)
{
    char *path = user_file_path("config.yaml");
    struct buf text = { 0 };
    bool found = false;
    bool ok = (!path || user_file_read(path, &text, &found, err)) &&
              config_parse(text_or(path, "config.yaml"), buf_text(&text), text.len, out, err);
    buf_free(&text);
    free(path);
    return ok;
}

void config_free(struct config *config)
{
    if (config)
        cJSON_Delete(config->documents);
    free(config);
}

/* The context's own entry, else the first pattern that has the setting, else the top level. */
static const cJSON *find_setting(const struct config *config, const char *context, const char *key)
{
    const cJSON *root = config ? json_first(config->documents) : NULL;
    const cJSON *contexts = context ? json_member(root, "contexts") : NULL;
    const cJSON *found = contexts ? json_member(json_member(contexts, context), key) : NULL;
    JSON_EACH (entry, contexts) {
        if (!found && fnmatch(entry->string, context, 0) == 0)
            found = json_member(entry, key);
    }
    return found ? found : json_member(root, key);
}

bool config_read_only(const struct config *config, const char *context)
{
    return cJSON_IsTrue(find_setting(config, context, "read-only"));
}

const char *config_theme(const struct config *config, const char *context)
{
    return cJSON_GetStringValue(find_setting(config, context, "theme"));
}

const char *config_header(const struct config *config, const char *context)
{
    return cJSON_GetStringValue(find_setting(config, context, "header"));
}
