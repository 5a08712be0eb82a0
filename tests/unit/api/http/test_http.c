/* The transport against a scripted plain-HTTP server on the same loop. */
#include <arpa/inet.h>
#include <ev.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "api/http/http.h"
#include "core/base/text.h"
#include "tests/support/scratch.h"

#define OK "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nhi"
#define OPEN_STREAM "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nhi\r\n"
#define MOVED(to) "HTTP/1.1 302 Found\r\nLocation: " to "\r\nContent-Length: 0\r\n\r\n"
/* In a script: close the connection; say nothing; send zeros until the client leaves. */
#define HANG_UP "hang up"
#define SILENCE ""
#define FLOOD "HTTP/1.1 200 OK\r\n\r\n"

enum { MAX_CLIENTS = 8, STEP_BYTES = 128 << 10 };

struct rig {
    struct ev_loop *loop;
    ev_io listener, clients[MAX_CLIENTS];
    size_t client_count, request_count;
    const char *const *script; /* one answer for each request */
    struct buf incoming, requests;

    struct connection *connection;
    struct http *http;
    struct http_call *call;
    bool (*on_piece)(struct rig *rig);
    size_t pieces, streamed, largest_piece, replies;
    struct reply reply;
    struct arena arena;
};

static void hang_up(struct rig *rig, ev_io *client)
{
    if (ev_is_active(client))
        close(client->fd);
    ev_io_stop(rig->loop, client);
}

static bool whole_request(const char *text)
{
    const char *end = strstr(text, "\r\n\r\n"), *length = strstr(text, "Content-Length: ");
    return end && (!length || strlen(end + 4) >= strtoul(strchr(length, ' '), NULL, 10));
}

static void answer(struct rig *rig, ev_io *client)
{
    const char *text = rig->script[rig->request_count++];
    assert_non_null(text);
    if (text_is(text, HANG_UP)) {
        hang_up(rig, client);
        return;
    }
    assert_int_equal(send(client->fd, text, strlen(text), MSG_NOSIGNAL), strlen(text));
    if (text_is(text, FLOOD)) {
        ev_io_stop(rig->loop, client);
        ev_io_set(client, client->fd, EV_READ | EV_WRITE);
        ev_io_start(rig->loop, client);
    }
}

static void on_client(struct ev_loop *loop, ev_io *client, int events)
{
    static const char zeros[1 << 20];
    struct rig *rig = client->data;
    char bytes[4096];
    (void)loop;
    if (!(events & EV_READ)) {
        (void)send(client->fd, zeros, sizeof zeros, MSG_NOSIGNAL);
        return;
    }
    ssize_t got = read(client->fd, bytes, sizeof bytes);
    if (got <= 0) {
        hang_up(rig, client);
        return;
    }
    buf_add(&rig->incoming, bytes, (size_t)got);
    buf_add(&rig->requests, bytes, (size_t)got);
    if (whole_request(rig->incoming.data)) {
        buf_truncate(&rig->incoming, 0);
        answer(rig, client);
    }
}

static void on_connection(struct ev_loop *loop, ev_io *listener, int events)
{
    struct rig *rig = listener->data;
    (void)events;
    assert_true(rig->client_count < MAX_CLIENTS);
    ev_io *client = &rig->clients[rig->client_count++];
    ev_io_init(client, on_client, accept(listener->fd, NULL, NULL), EV_READ);
    fcntl(client->fd, F_SETFL, O_NONBLOCK);
    client->data = rig;
    ev_io_start(loop, client);
}

static void rig_open(struct rig *rig, const char *const *script, bool read_only)
{
    *rig = (struct rig){ .loop = ev_loop_new(0), .script = script };
    struct sockaddr_in address = { .sin_family = AF_INET, .sin_addr = { htonl(INADDR_LOOPBACK) } };
    socklen_t len = sizeof address;
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    assert_int_equal(bind(fd, (struct sockaddr *)&address, len), 0);
    assert_int_equal(listen(fd, MAX_CLIENTS), 0);
    assert_int_equal(getsockname(fd, (struct sockaddr *)&address, &len), 0);
    ev_io_init(&rig->listener, on_connection, fd, EV_READ);
    rig->listener.data = rig;
    ev_io_start(rig->loop, &rig->listener);

    struct connect_flags flags = {
        .server = arena_printf(&rig->arena, "http://127.0.0.1:%d/k8s", ntohs(address.sin_port)),
        .token = "SECRET",
    };
    struct error err;
    assert_true(kubeconfig_resolve(&flags, &rig->connection, &err));
    rig->http =
        http_new(rig->loop, rig->connection, &(struct http_options){ .read_only = read_only });
}

static void rig_close(struct rig *rig)
{
    http_free(rig->http);
    connection_free(rig->connection);
    for (size_t i = 0; i < rig->client_count; i++)
        hang_up(rig, &rig->clients[i]);
    hang_up(rig, &rig->listener);
    ev_loop_destroy(rig->loop);
    buf_free(&rig->incoming);
    buf_free(&rig->requests);
    arena_free(&rig->arena);
}

static bool on_data(void *user, const char *bytes, size_t len)
{
    struct rig *rig = user;
    (void)bytes;
    assert_int_equal(len == 0, rig->pieces == 0);
    rig->pieces++;
    rig->streamed += len;
    rig->largest_piece = MAX(rig->largest_piece, len);
    return rig->on_piece(rig);
}

static void on_done(void *user, const struct reply *reply)
{
    struct rig *rig = user;
    rig->replies++;
    rig->reply = *reply;
    rig->reply.body = arena_strdup(&rig->arena, reply->body);
    rig->reply.failure = arena_strdup(&rig->arena, reply->failure);
    ev_break(rig->loop, EVBREAK_ONE);
}

/* Runs until the reply, or until on_piece breaks the loop. */
static void exchange(struct rig *rig, const char *method, millis timeout)
{
    struct request request = { method, "/api?a=b", MEDIA_JSON_PATCH, .body = "[]" };
    size_t before = rig->replies;
    rig->call = http_send(
        rig->http, &request,
        &(struct http_handler){ rig->on_piece ? on_data : NULL, on_done, rig, .timeout = timeout });
    assert_int_equal(rig->replies, before);
    ev_run(rig->loop, 0);
}

static void expect_failure(const struct rig *rig, const char *words, bool unsent, bool permanent)
{
    assert_int_equal(rig->reply.status, 0);
    if (!text_contains(rig->reply.failure, words))
        fail_msg("got %s, want %s", rig->reply.failure, words);
    assert_int_equal(rig->reply.unsent, unsent);
    assert_int_equal(rig->reply.permanent, permanent);
}

static bool keep_reading(struct rig *rig)
{
    (void)rig;
    return true;
}

static void test_a_write_is_sent_whole_and_without_the_token(void **state)
{
    struct rig rig;
    (void)state;
    rig_open(&rig, (const char *[]){ OK, NULL }, false);
    exchange(&rig, "PATCH", 0);
    assert_int_equal(rig.reply.status, 200);
    assert_string_equal(rig.reply.body, "hi");
    assert_true(text_starts(rig.requests.data, "PATCH /k8s/api?a=b HTTP/1.1\r\n"));
    assert_true(text_contains(rig.requests.data, "Content-Type: " MEDIA_JSON_PATCH));
    assert_true(text_ends(rig.requests.data, "\r\n\r\n[]"));
    assert_false(text_contains(rig.requests.data, "SECRET"));
    assert_false(text_contains(rig.requests.data, "gzip"));
    rig_close(&rig);
}

static void test_read_only_sends_nothing_but_get(void **state)
{
    static const char *const methods[] = { "PATCH", "PUT", "POST", "DELETE", "get" };
    struct rig rig;
    (void)state;
    rig_open(&rig, (const char *[]){ OK, NULL }, true);
    for (size_t i = 0; i < COUNT(methods); i++) {
        exchange(&rig, methods[i], 0);
        expect_failure(&rig, "read-only", true, true);
    }
    exchange(&rig, "GET", 0);
    assert_int_equal(rig.reply.status, 200);
    assert_int_equal(rig.request_count, 1);
    rig_close(&rig);
}

static void test_only_a_read_is_resent_when_a_reused_connection_dies(void **state)
{
    struct rig rig;
    (void)state;
    rig_open(&rig, (const char *[]){ OK, HANG_UP, OK, HANG_UP, NULL }, false);
    exchange(&rig, "GET", 0);
    exchange(&rig, "GET", 0);
    assert_int_equal(rig.reply.status, 200);
    exchange(&rig, "POST", 0);
    expect_failure(&rig, "closed before the reply", false, false);
    assert_int_equal(rig.request_count, 4);
    rig_close(&rig);
}

static void test_silence_is_uncertain_and_a_refused_connection_is_not(void **state)
{
    struct rig rig;
    (void)state;
    rig_open(&rig, (const char *[]){ OK, SILENCE, NULL }, false);
    exchange(&rig, "GET", 0);
    exchange(&rig, "PUT", SECOND);
    expect_failure(&rig, "within 1s", false, false);
    hang_up(&rig, &rig.listener);
    exchange(&rig, "PUT", 0);
    expect_failure(&rig, "Connection refused", true, false);
    rig_close(&rig);
}

static void test_an_error_is_not_streamed_and_its_headers_count(void **state)
{
    struct rig rig;
    (void)state;
    rig_open(&rig,
             (const char *[]){ "HTTP/1.1 429 Busy\r\nRetry-After: 7\r\nContent-Length: 4\r\n"
                               "Date: Sun, 09 Sep 2001 01:46:40 GMT\r\n\r\nslow",
                               NULL },
             false);
    rig.on_piece = keep_reading;
    exchange(&rig, "GET", 0);
    assert_int_equal(rig.pieces, 0);
    assert_string_equal(rig.reply.body, "slow");
    assert_int_equal(rig.reply.retry_after, 7 * SECOND);
    millis server_now = (millis)(ev_time() * SECOND) + http_clock_offset(rig.http);
    assert_in_range(server_now, 1000000000 * SECOND - MINUTE, 1000000000 * SECOND + MINUTE);
    rig_close(&rig);
}

static void test_redirects_never_leave_the_server(void **state)
{
    struct rig rig;
    (void)state;
    rig_open(
        &rig,
        (const char *[]){ MOVED("/new"), OK, MOVED("/new"), MOVED("//other.test/?SECRET"), NULL },
        false);
    exchange(&rig, "GET", 0);
    assert_string_equal(rig.reply.body, "hi");
    assert_true(text_contains(rig.requests.data, "GET /new "));
    exchange(&rig, "POST", 0);
    expect_failure(&rig, "follows a redirect only for a read", false, true);
    exchange(&rig, "GET", 0);
    expect_failure(&rig, "a redirect to other.test. rolltop follows", false, true);
    rig_close(&rig);
}

static bool read_past_the_limit(struct rig *rig)
{
    return rig->streamed <= HTTP_MAX_BYTES;
}

static void test_a_reply_is_limited_and_a_stream_comes_in_steps(void **state)
{
    struct rig rig;
    (void)state;
    rig_open(&rig, (const char *[]){ FLOOD, FLOOD, NULL }, false);
    exchange(&rig, "GET", 0);
    expect_failure(&rig, "limit of 64 MiB", false, true);
    rig.on_piece = read_past_the_limit;
    exchange(&rig, "GET", 0);
    expect_failure(&rig, "not read to its end", false, false);
    assert_in_range(rig.largest_piece, 1, STEP_BYTES);
    rig_close(&rig);
}

static bool cut_the_stream(struct rig *rig)
{
    hang_up(rig, &rig->clients[0]);
    return true;
}

static bool reconnect(struct rig *rig)
{
    http_reconnect(rig->http, "the probe failed");
    return true;
}

static void test_a_stream_that_breaks_off_is_a_failure(void **state)
{
    struct rig rig;
    (void)state;
    rig_open(&rig, (const char *[]){ OPEN_STREAM, OPEN_STREAM, OK, OK, NULL }, false);
    rig.on_piece = cut_the_stream;
    exchange(&rig, "GET", 0);
    expect_failure(&rig, "broke", false, false);
    assert_int_equal(rig.streamed, 2);

    rig.pieces = 0;
    rig.on_piece = reconnect;
    exchange(&rig, "GET", 0);
    expect_failure(&rig, "the probe failed", false, false);

    rig.on_piece = NULL;
    exchange(&rig, "GET", 0);
    http_reconnect(rig.http, "even an idle connection goes");
    exchange(&rig, "GET", 0);
    assert_int_equal(rig.client_count, 4);
    rig_close(&rig);
}

static bool cancel(struct rig *rig)
{
    http_cancel(rig->call);
    ev_break(rig->loop, EVBREAK_ONE);
    return false;
}

static bool free_everything(struct rig *rig)
{
    http_free(rig->http);
    rig->http = NULL;
    ev_break(rig->loop, EVBREAK_ONE);
    return true;
}

static void test_no_callback_follows_a_cancel_from_within_one(void **state)
{
    bool (*const endings[])(struct rig *) = { cancel, free_everything };
    (void)state;
    for (size_t i = 0; i < COUNT(endings); i++) {
        struct rig rig;
        rig_open(&rig, (const char *[]){ OK, NULL }, false);
        rig.on_piece = endings[i];
        exchange(&rig, "GET", 0);
        ev_run(rig.loop, EVRUN_NOWAIT);
        assert_int_equal(rig.pieces, 1);
        assert_int_equal(rig.replies, 0);
        rig_close(&rig);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(test_a_write_is_sent_whole_and_without_the_token),
        SCRATCH_TEST(test_read_only_sends_nothing_but_get),
        SCRATCH_TEST(test_only_a_read_is_resent_when_a_reused_connection_dies),
        SCRATCH_TEST(test_silence_is_uncertain_and_a_refused_connection_is_not),
        SCRATCH_TEST(test_an_error_is_not_streamed_and_its_headers_count),
        SCRATCH_TEST(test_redirects_never_leave_the_server),
        SCRATCH_TEST(test_a_reply_is_limited_and_a_stream_comes_in_steps),
        SCRATCH_TEST(test_a_stream_that_breaks_off_is_a_failure),
        SCRATCH_TEST(test_no_callback_follows_a_cancel_from_within_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
