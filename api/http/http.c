/*
 * libcurl's callbacks only collect bytes. pump() hands them on, outside libcurl and a slice at a
 * time, and a stream that gets ahead of it is paused. That bounds both the work in one turn of the
 * loop and the memory held, and starves no other stream.
 */
#include "api/http/http.h"

#include <ev.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "api/http/curl_loop.h"
#include "api/sys/address.h"
#include "core/base/text.h"
#include "core/kube/skew.h"

enum {
    SLICE_BYTES = 128 << 10,
    BACKLOG_BYTES = 256 << 10,
    IDLE_BUFFER_BYTES = 32 << 10,
    MAX_REDIRECTS = 5
};

enum stage {
    QUEUED,  /* waiting for its turn, or for credentials */
    ON_WIRE, /* libcurl has it */
    ENDED,   /* the handler has yet to hear */
    GONE,    /* to be freed once pump() is not walking the list */
};

struct http_call {
    struct http *http;
    struct http_call *next;
    enum stage stage;
    struct arena arena;
    struct request request;
    struct http_handler handler;
    const char *url;
    bool renewed;
    int redirects;

    CURL *easy;
    struct curl_loop_lists lists;
    char detail[CURL_ERROR_SIZE];
    ev_timer deadline;
    unsigned generation; /* of the secret that it carries */
    millis sent_at;      /* 0 until the request is about to leave */

    struct reply reply;
    bool streaming; /* the body goes to handler.data */
    bool announced; /* which has had its empty first piece */
    struct buf body;
    size_t delivered;
    bool paused;
    bool may_be_whole; /* its latest bytes end a line, as the last of every reply do */
};

struct http {
    struct ev_loop *loop;
    const struct connection *connection;
    bool read_only;
    struct credentials *credentials;
    struct curl_loop *curl_loop;
    struct http_call *calls, *stir;
    struct skew skew;
    ev_timer pump;
    bool pumping, doomed;
};

static millis now(void)
{
    return (millis)(ev_time() * SECOND);
}

static bool is_read(const struct http_call *call)
{
    return text_is(call->request.method, "GET");
}

static void pump_soon(void *user)
{
    struct http *http = user;
    if (ev_is_active(&http->pump))
        return;
    ev_timer_set(&http->pump, 0, 0);
    ev_timer_start(http->loop, &http->pump);
}

static void leave_curl_loop(struct http_call *call, enum stage stage)
{
    if (call->easy) {
        curl_loop_remove(call->http->curl_loop, call->easy);
        curl_easy_cleanup(call->easy);
        curl_loop_lists_free(&call->lists);
        call->easy = NULL;
    }
    ev_timer_stop(call->http->loop, &call->deadline);
    call->stage = stage;
}

static void PRINTF_LIKE(3, 4) fail(struct http_call *call, bool permanent, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    const char *failure = arena_vprintf(&call->arena, format, args);
    va_end(args);
    call->reply =
        (struct reply){ .failure = failure, .unsent = !call->sent_at, .permanent = permanent };
    if (!call->streaming)
        buf_free(&call->body);
    leave_curl_loop(call, ENDED);
    pump_soon(call->http);
}

/* libcurl sends a request again if a reused connection dies. A write must not be sent twice. */
static int on_request(void *user, char *remote, char *local, int remote_port, int local_port)
{
    struct http_call *call = user;
    (void)remote, (void)local, (void)remote_port, (void)local_port;
    if (call->sent_at && !is_read(call))
        return CURL_PREREQFUNC_ABORT;
    call->sent_at = now();
    return CURL_PREREQFUNC_OK;
}

static void read_date(struct http_call *call, const char *value, size_t len)
{
    char *text = xstrndup(value, len);
    time_t date = curl_getdate(text, NULL);
    if (date > 0)
        skew_observe(&call->http->skew, call->sent_at, now(), (millis)date * SECOND);
    free(text);
}

static void end_headers(struct http_call *call)
{
    long status = 0;
    curl_off_t retry_after = 0;
    curl_easy_getinfo(call->easy, CURLINFO_RESPONSE_CODE, &status);
    curl_easy_getinfo(call->easy, CURLINFO_RETRY_AFTER, &retry_after);
    if (status < 200)
        return;
    call->reply.status = (int)status;
    call->reply.retry_after = MIN(MAX(retry_after, 0), HOUR / SECOND) * SECOND;
    call->streaming = call->handler.data && reply_ok(&call->reply);
    if (reply_ok(&call->reply))
        credentials_accepted(call->http->credentials, call->generation);
}

static size_t on_header(char *line, size_t one, size_t len, void *user)
{
    struct http_call *call = user;
    (void)one;
    curl_loop_received(call->http->curl_loop, len);
    if (len > 5 && !strncasecmp(line, "date:", 5))
        read_date(call, line + 5, len - 5);
    else if (len && (*line == '\r' || *line == '\n'))
        end_headers(call);
    return len;
}

static size_t on_body(char *bytes, size_t one, size_t len, void *user)
{
    struct http_call *call = user;
    (void)one;
    /* libcurl would go on for as long as a fast server keeps up, and gzip multiplies that. */
    if (call->streaming && call->body.len >= BACKLOG_BYTES) {
        call->paused = true;
        return CURL_WRITEFUNC_PAUSE;
    }
    curl_loop_received(call->http->curl_loop, len);
    if (call->body.len + len > HTTP_MAX_BYTES) {
        call->reply.permanent = true;
        return 0;
    }
    buf_add(&call->body, bytes, len);
    call->may_be_whole = len && bytes[len - 1] == '\n';
    return len;
}

static void on_deadline(struct ev_loop *loop, ev_timer *timer, int events)
{
    struct http_call *call = timer->data;
    (void)loop, (void)events;
    fail(call, false, "%s %s within %gs", call->sent_at ? "no complete reply from" : "cannot reach",
         call->http->connection->server, (double)call->handler.timeout / SECOND);
}

static void put_on_curl_loop(struct http_call *call, const struct secret *secret)
{
    struct http *http = call->http;
    CURL *easy = curl_easy_init();
    if (!easy)
        abort();
    call->easy = easy;
    call->generation = secret->generation;
    call->stage = ON_WIRE;
    struct curl_setup setup = { .easy = easy };
    struct error err;
    curl_loop_prepare(&setup, http->connection, secret, &call->request, &call->lists);
    CURL_SET(&setup, CURLOPT_URL, call->url);
    CURL_SET(&setup, CURLOPT_PRIVATE, call);
    CURL_SET(&setup, CURLOPT_ERRORBUFFER, call->detail);
    CURL_SET(&setup, CURLOPT_PREREQFUNCTION, on_request);
    CURL_SET(&setup, CURLOPT_PREREQDATA, call);
    CURL_SET(&setup, CURLOPT_HEADERFUNCTION, on_header);
    CURL_SET(&setup, CURLOPT_HEADERDATA, call);
    CURL_SET(&setup, CURLOPT_WRITEFUNCTION, on_body);
    CURL_SET(&setup, CURLOPT_WRITEDATA, call);
    if (!curl_setup_check(&setup, &err)) {
        fail(call, true, "%s", err.message);
        return;
    }
    curl_loop_add(http->curl_loop, easy);
    if (call->handler.timeout > 0) {
        ev_timer_set(&call->deadline, (double)call->handler.timeout / SECOND, 0);
        ev_timer_start(http->loop, &call->deadline);
    }
}

/* Every request passes here, which is what makes read-only hold. */
static void start(struct http_call *call)
{
    if (call->http->read_only && !is_read(call)) {
        fail(call, true, "rolltop is read-only, so nothing was sent");
        return;
    }
    const struct secret *secret;
    struct error err;
    enum credentials_state state = credentials_get(call->http->credentials, &secret, &err);
    if (state == CREDENTIALS_READY)
        put_on_curl_loop(call, secret);
    else if (state != CREDENTIALS_PENDING)
        fail(call, state == CREDENTIALS_FAILED, "%s", err.message);
}

static void requeue(struct http_call *call)
{
    leave_curl_loop(call, QUEUED);
    buf_free(&call->body);
    call->reply = (struct reply){ 0 };
    call->sent_at = 0;
}

/* Credentials go only to the server in the kubeconfig. */
static void redirect(struct http_call *call, const char *target)
{
    const char *origin = call->http->connection->origin;
    struct address address;
    if (is_read(call) && text_starts(target, origin) && target[strlen(origin)] == '/' &&
        call->redirects++ < MAX_REDIRECTS) {
        call->url = arena_strdup(&call->arena, target);
        requeue(call);
        return;
    }
    fail(call, true,
         "the server answered HTTP %d, a redirect to %s. rolltop follows a redirect only for a "
         "read, and only within the same server",
         call->reply.status,
         address_parse(target, &call->arena, &address) ? address.host : "a broken address");
}

static void broke(struct http_call *call, CURLcode code)
{
    const struct connection *connection = call->http->connection;
    if (call->reply.permanent) {
        fail(call, true, "the reply is larger than the limit of %d MiB", HTTP_MAX_BYTES >> 20);
    } else if (code == CURLE_ABORTED_BY_CALLBACK) {
        fail(call, false, "the connection to %s closed before the reply", connection->server);
    } else {
        struct buf words = { 0 };
        bool permanent = curl_loop_explain(call->easy, code, call->detail, connection, &words);
        fail(call, permanent, "%s", buf_text(&words));
        buf_free(&words);
    }
}

static void on_ended(CURL *easy, CURLcode code)
{
    char *owner = NULL, *target = NULL;
    curl_easy_getinfo(easy, CURLINFO_PRIVATE, &owner);
    curl_easy_getinfo(easy, CURLINFO_REDIRECT_URL, &target);
    struct http_call *call = (struct http_call *)owner;
    if (code != CURLE_OK || !call->reply.status) {
        broke(call, code == CURLE_OK ? CURLE_GOT_NOTHING : code);
    } else if (target && call->reply.status / 100 == 3) {
        redirect(call, target);
    } else if (call->reply.status == 401 && !call->renewed &&
               credentials_rejected(call->http->credentials, call->generation)) {
        call->renewed = true;
        requeue(call);
    } else {
        leave_curl_loop(call, ENDED);
    }
}

static void offer(struct http_call *call, const char *bytes, size_t len)
{
    if (call->handler.data(call->handler.user, bytes, len) || call->stage == GONE)
        return;
    call->streaming = false;
    fail(call, false, "the reply was not read to its end");
}

/* Returns whether more is waiting. */
static bool deliver(struct http_call *call)
{
    if (!call->announced) {
        call->announced = true;
        offer(call, "", 0);
    }
    if (call->stage != GONE && call->delivered < call->body.len) {
        size_t from = call->delivered;
        call->delivered = MIN(from + SLICE_BYTES, call->body.len);
        offer(call, call->body.data + from, call->delivered - from);
    }
    if (call->stage != GONE && call->delivered < call->body.len)
        return true;
    call->delivered = 0;
    if (call->body.capacity > IDLE_BUFFER_BYTES && !call->paused)
        buf_free(&call->body);
    buf_truncate(&call->body, 0);
    if (call->paused && call->easy) {
        call->paused = false;
        curl_easy_pause(call->easy, CURLPAUSE_CONT); /* may hand over what it held, at once */
    }
    return call->body.len;
}

static void finish(struct http_call *call)
{
    call->stage = GONE;
    call->reply.body = buf_text(&call->body);
    call->reply.len = call->body.len;
    call->handler.done(call->handler.user, &call->reply);
}

static void sweep(struct http *http)
{
    for (struct http_call **link = &http->calls, *call; (call = *link);) {
        if (call->stage != GONE) {
            link = &call->next;
            continue;
        }
        *link = call->next;
        buf_free(&call->body);
        arena_free(&call->arena);
        free(call);
    }
}

static void destroy(struct http *http)
{
    sweep(http);
    ev_timer_stop(http->loop, &http->pump);
    credentials_free(http->credentials);
    curl_loop_free(http->curl_loop);
    free(http);
    curl_global_cleanup();
}

static void pump(void *user)
{
    struct http *http = user;
    /* Calls that the handlers start wait for the next turn, so that a turn always ends. */
    size_t count = 0;
    for (const struct http_call *call = http->calls; call; call = call->next)
        count++;
    bool behind = false;
    http->pumping = true;
    for (struct http_call *call = http->calls; call && count--; call = call->next) {
        if (call->stage == QUEUED)
            start(call);
        if (call->stage != GONE && call->streaming && deliver(call))
            behind = true;
        else if (call->stage == ENDED)
            finish(call);
    }
    http->pumping = false;
    if (http->doomed) {
        destroy(http);
        return;
    }
    sweep(http);
    if (behind)
        pump_soon(http);
}

static void on_pump(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)loop, (void)events;
    pump(timer->data);
}

static bool any_awaited(void *user)
{
    const struct http *http = user;
    for (const struct http_call *call = http->calls; call; call = call->next)
        if (call->stage == ON_WIRE && !(call->streaming && call->handler.open_ended))
            return true;
    return false;
}

static void on_stirred(void *user, const struct reply *reply)
{
    (void)reply;
    ((struct http *)user)->stir = NULL;
}

/*
 * If the last HTTP/2 frame of a reply overflows its buffer, libcurl 7.88 does not see that the
 * reply has ended until the server sends something more. So the server is asked for something.
 */
static void on_quiet(void *user)
{
    struct http *http = user;
    for (struct http_call *call = http->calls; call && !http->stir; call = call->next) {
        long version = 0;
        if (call->stage != ON_WIRE || call->handler.open_ended || !call->may_be_whole)
            continue;
        call->may_be_whole = false;
        curl_easy_getinfo(call->easy, CURLINFO_HTTP_VERSION, &version);
        if (version == CURL_HTTP_VERSION_2_0)
            http->stir = http_send(
                http, &(struct request){ .method = "GET", .path = "/version" },
                &(struct http_handler){ .done = on_stirred, .user = http, .timeout = 5 * SECOND });
    }
}

static struct curl_loop *new_curl_loop(struct http *http)
{
    return curl_loop_new(http->loop,
                         &(struct curl_loop_events){ on_ended, pump, on_quiet, any_awaited, http });
}

struct http *http_new(struct ev_loop *loop, const struct connection *connection,
                      const struct http_options *options)
{
    if (curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK)
        abort();
    struct http *http = xmalloc(sizeof *http);
    *http =
        (struct http){ .loop = loop, .connection = connection, .read_only = options->read_only };
    http->credentials =
        credentials_new(loop, &connection->login, &options->lender, pump_soon, http);
    http->curl_loop = new_curl_loop(http);
    ev_init(&http->pump, on_pump);
    http->pump.data = http;
    return http;
}

void http_free(struct http *http)
{
    if (!http)
        return;
    for (struct http_call *call = http->calls; call; call = call->next)
        leave_curl_loop(call, GONE);
    http->doomed = true;
    if (!http->pumping)
        destroy(http);
}

struct http_call *http_send(struct http *http, const struct request *request,
                            const struct http_handler *handler)
{
    struct http_call *call = xmalloc(sizeof *call), **link = &http->calls;
    *call = (struct http_call){ .http = http, .handler = *handler };
    call->request = (struct request){
        .method = arena_strdup(&call->arena, request->method),
        .media = arena_strdup(&call->arena, request->media),
        .accept = arena_strdup(&call->arena, request->accept),
        .body = arena_strdup(&call->arena, request->body),
    };
    /* The slash is ours, so that no path can run on into the host's name. */
    call->url = arena_printf(&call->arena, "%s%s/%s", http->connection->origin,
                             http->connection->prefix, request->path + (*request->path == '/'));
    ev_init(&call->deadline, on_deadline);
    call->deadline.data = call;
    while (*link)
        link = &(*link)->next;
    *link = call;
    pump_soon(http);
    return call;
}

void http_cancel(struct http_call *call)
{
    if (!call)
        return;
    leave_curl_loop(call, GONE);
    if (!call->http->pumping)
        sweep(call->http);
}

void http_reconnect(struct http *http, const char *reason)
{
    for (struct http_call *call = http->calls; call; call = call->next)
        if (call->stage == ON_WIRE)
            fail(call, false, "%s", reason);
    /* libcurl goes on reusing a connection that died silently. Only a new multi handle does not. */
    curl_loop_free(http->curl_loop);
    http->curl_loop = new_curl_loop(http);
}

millis http_clock_offset(const struct http *http)
{
    return skew_offset(&http->skew);
}

bool http_clock_known(const struct http *http)
{
    return http->skew.known;
}
