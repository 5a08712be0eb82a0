#include "api/session/log_stream.h"

#include <stdlib.h>
#include <string.h>

#include "api/session/session_parts.h"

enum { LINE_BYTES = 16 << 10 };
#define READ_TIMEOUT (30 * SECOND)

struct log_stream {
    struct log_handler handler;
    struct http_call *call;
    struct buf line;
    bool cut;    /* the line is longer than what is kept of it */
    bool spoken; /* a line has been passed on */
};

static void pass_line(struct log_stream *stream)
{
    if (stream->cut)
        buf_puts(&stream->line, "...");
    stream->handler.line(stream->handler.user, buf_text(&stream->line));
    buf_truncate(&stream->line, 0);
    stream->cut = false;
}

static bool on_data(void *user, const char *bytes, size_t len)
{
    struct log_stream *stream = user;
    while (len) {
        const char *newline = memchr(bytes, '\n', len);
        size_t part = newline ? (size_t)(newline - bytes) : len;
        size_t start = stream->line.len;
        stream->cut |= part > LINE_BYTES - start;
        buf_add(&stream->line, bytes, MIN(part, LINE_BYTES - start));
        /* A NUL would hide the rest of the line. */
        for (size_t i = start; i < stream->line.len; i++)
            stream->line.data[i] = stream->line.data[i] ? stream->line.data[i] : ' ';
        if (!newline)
            break;
        if (!stream->spoken && log_is_refusal(buf_text(&stream->line)))
            break; /* it is for on_done */
        stream->spoken = true;
        pass_line(stream);
        bytes += part + 1;
        len -= part + 1;
    }
    return true;
}

static void on_done(void *user, const struct reply *reply)
{
    struct log_stream *stream = user;
    struct error why = { 0 };
    stream->call = NULL;
    if (!stream->spoken && log_is_refusal(buf_text(&stream->line)))
        error_set(&why, ERR_FAILED, "the node no longer has this log (%s)", stream->line.data);
    else if (stream->line.len && reply_ok(reply))
        pass_line(stream);
    if (!reply_ok(reply))
        reply_error(reply, &why);
    stream->handler.end(stream->handler.user, &why);
}

struct log_stream *log_stream_open(struct session *session, const struct log_request *request,
                                   const struct log_handler *handler, struct error *err)
{
    if (!session->connection) {
        error_set(err, ERR_FAILED, "a file holds no logs");
        return NULL;
    }
    struct log_stream *stream = xcalloc(1, sizeof *stream);
    struct arena arena = { 0 };
    const char *path = log_path(&arena, request);
    stream->handler = *handler;
    stream->call = http_send(
        session_http(session), &(struct request){ .method = "GET", .path = path },
        &(struct http_handler){ on_data, on_done, stream, request->follow ? 0 : READ_TIMEOUT,
                                .open_ended = request->follow });
    arena_free(&arena);
    return stream;
}

void log_stream_close(struct log_stream *stream)
{
    if (!stream)
        return;
    http_cancel(stream->call);
    buf_free(&stream->line);
    free(stream);
}
