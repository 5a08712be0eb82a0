/* Any file is refused by name, or plays from its start to its end and back. */
#include "core/base/text.h"
#include "core/json/paste.h"
#include "core/record/playback.h"
#include "tests/fuzz/fuzz.h"

static void play(const struct recording *recording)
{
    struct store *store = store_new();
    struct workload_list *workloads = workload_list_new(store, &(struct scope){ 0 });
    struct playback *playback = playback_new(recording, &(struct scope){ 0 }, store, workloads);
    millis at = recording->start;
    for (size_t i = 0; i < recording->count; i++) {
        REQUIRE(recording->entries[i].at >= at && recording->entries[i].at <= recording->end);
        at = recording->entries[i].at;
        playback_seek(playback, at);
    }
    for (size_t i = recording->count; i--;)
        playback_seek(playback, recording->entries[i].at - 1);
    playback_free(playback);
    workload_list_free(workloads);
    store_free(store);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct buf storage = { 0 };
    struct span text = paste_unwrap((struct span){ (const char *)data, size }, &storage);
    struct recording recording = { 0 };
    struct error err;
    bool recognised = recording_recognise(text);
    if (recognised && recording_parse(&recording, "input", text, &err))
        play(&recording);
    else if (recognised)
        REQUIRE(text_contains(err.message, "input"));
    recording_free(&recording);
    buf_free(&storage);
    return 0;
}
