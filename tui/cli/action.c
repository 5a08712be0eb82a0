/* The command of each action: pause, abort, scale and the rest. */
#include <string.h>

#include "core/ops/action/action.h"
#include "tui/cli/command.h"

static bool read_images(struct options *options, struct action_request *request, struct error *err)
{
    if (!options->arg_count)
        return error_set(err, ERR_USAGE, "%s needs CONTAINER=IMAGE", request->action->name);
    for (size_t i = 0; i < options->arg_count; i++) {
        const char *arg = options->args[i], *equals = strchr(arg, '=');
        if (!equals || equals == arg || !equals[1] || strpbrk(arg, " \t\n"))
            return error_set(err, ERR_USAGE, "\"%s\" is not CONTAINER=IMAGE", arg);
    }
    request->images = options->args;
    request->image_count = options->arg_count;
    return true;
}

static void put_shell_word(struct buf *out, const char *word)
{
    bool plain = !word[strspn(word, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
                                    "0123456789-_./:@")];
    buf_puts(out, plain ? "" : "'");
    for (; *word; word++) {
        if (*word == '\'')
            buf_puts(out, "'\\''");
        else
            buf_putc(out, *word);
    }
    buf_puts(out, plain ? "" : "'");
}

/* Pasted without these, a suggested command would act on the default cluster. No secret is among
 * them. */
static const char *spell_login(struct options *options)
{
    static const enum flag_id repeated[] = { FLAG_KUBECONFIG, FLAG_KUBERC, FLAG_CONTEXT,
                                             FLAG_CLUSTER,    FLAG_USER,   FLAG_SERVER,
                                             FLAG_AS,         FLAG_FROM };
    struct buf out = { 0 };
    for (size_t i = 0; i < COUNT(repeated); i++) {
        const char *value = options->values[repeated[i]].text;
        if (!value)
            continue;
        buf_printf(&out, " --%s=", flags[repeated[i]].name);
        put_shell_word(&out, repeated[i] == FLAG_SERVER && strchr(value, '@') ? "URL" : value);
    }
    return arena_adopt(&options->arena, &out);
}

static bool read_request(struct options *options, struct action_request *request, struct error *err)
{
    const struct flag_value *values = options->values;
    *request = (struct action_request){
        .action = options->command->action,
        .revision = values[FLAG_TO_REVISION].number + values[FLAG_REVISION].number,
        .replicas = (int)values[FLAG_REPLICAS].number,
        .full = values[FLAG_FULL].number,
        .unattended = true,
        .login = spell_login(options),
    };
    if (!options_take_target(options, err) ||
        !(request->action->asks == ASKS_IMAGES ? read_images(options, request, err)
                                               : options_done(options, err)))
        return false;
    if (request->action->asks == ASKS_REPLICAS && !values[FLAG_REPLICAS].text)
        return error_set(err, ERR_USAGE, "%s needs --replicas N", request->action->name);
    if (request->action->asks == ASKS_DURATION &&
        (!values[FLAG_FOR].text ||
         !chrono_parse_duration(values[FLAG_FOR].text, &request->hold_for)))
        return error_set(err, ERR_USAGE,
                         "%s needs --for with a duration, such as 10m. To end the delay, give 0",
                         request->action->name);
    return true;
}

/* KIND/NAME in one namespace says it all, and then no right to list is needed. */
static bool find_target(struct invocation *call, struct action_request *request)
{
    struct session_config *config = &call->options->session;
    const struct row *row;
    config->manual =
        config->targets->kind && !config->all_namespaces && !config->selector && !config->from;
    if (!(config->manual ? command_open(call) : command_load_target(call, &row)))
        return false;
    request->kind = config->manual ? config->targets->kind : row->kind;
    request->name = config->manual ? config->targets->name : row->name;
    request->namespace = config->manual ? session_namespace(call->session) : row->namespace;
    request->uid = config->manual ? NULL : row->uid;
    return true;
}

bool run_action(struct invocation *call)
{
    struct action_request request;
    return read_request(call->options, &request, &call->err) && find_target(call, &request) &&
           command_operate(call, action_new(&request));
}
