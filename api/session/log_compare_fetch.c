#include "api/session/log_compare_fetch.h"

#include <stdlib.h>

#include "api/session/log_stream.h"

struct reader {
    struct log_compare_fetch *fetch;
    struct log_stream *stream; /* until it has ended */
};

struct log_compare_fetch {
    struct session *session;
    struct log_comparison *comparison;
    struct reader readers[COMPARE_PODS];
    size_t reading;
    void (*ended)(void *user);
    void *user;
};

static void start_round(struct log_compare_fetch *fetch);

static void on_line(void *user, const char *text)
{
    struct reader *reader = user;
    log_compare_line(reader->fetch->comparison, (size_t)(reader - reader->fetch->readers), text);
}

static void on_end(void *user, const struct error *why)
{
    struct reader *reader = user;
    struct log_compare_fetch *fetch = reader->fetch;
    log_compare_end(fetch->comparison, (size_t)(reader - fetch->readers), why);
    log_stream_close(reader->stream);
    reader->stream = NULL;
    fetch->reading--;
    start_round(fetch);
    if (fetch->ended)
        fetch->ended(fetch->user);
}

static void start_round(struct log_compare_fetch *fetch)
{
    struct log_request requests[COMPARE_PODS];
    for (size_t count;
         !fetch->reading && (count = log_compare_round(fetch->comparison, requests));) {
        for (size_t i = 0; i < count; i++) {
            struct reader *reader = &fetch->readers[i];
            struct error why;
            reader->fetch = fetch;
            reader->stream =
                log_stream_open(fetch->session, &requests[i],
                                &(struct log_handler){ on_line, on_end, reader }, &why);
            if (reader->stream)
                fetch->reading++;
            else
                log_compare_end(fetch->comparison, i, &why);
        }
    }
}

struct log_compare_fetch *log_compare_fetch_open(struct session *session,
                                                 struct log_comparison *comparison,
                                                 void (*ended)(void *user), void *user)
{
    struct log_compare_fetch *fetch = xmalloc(sizeof *fetch);
    *fetch = (struct log_compare_fetch){ session, comparison, .ended = ended, .user = user };
    start_round(fetch);
    return fetch;
}

void log_compare_fetch_close(struct log_compare_fetch *fetch)
{
    for (size_t i = 0; fetch && i < COMPARE_PODS; i++)
        if (fetch->readers[i].stream)
            log_stream_close(fetch->readers[i].stream);
    free(fetch);
}
