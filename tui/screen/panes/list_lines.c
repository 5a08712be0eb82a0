#include "tui/screen/panes/list_lines.h"

#include <stdlib.h>
#include <string.h>

#include "core/base/text.h"

struct fold {
    bool open;
    char key[];
};

struct filter {
    const char **words;
    const struct selector **selectors;
    size_t word_count, selector_count;
};

void lines_free(struct lines *lines)
{
    size_t cursor = 0;
    for (struct fold *fold; (fold = map_next(&lines->folds, &cursor));)
        free(fold);
    map_free(&lines->folds);
    arena_free(&lines->arena);
    free(lines->made_filter);
    *lines = (struct lines){ 0 };
}

/* No name, image or state has "=" or "(" in it, or begins with "!". */
static struct filter read_filter(struct lines *lines, const char *text)
{
    struct filter filter = { 0 };
    struct arena *arena = &lines->arena;
    char *rest = NULL, *terms = arena_strdup(arena, text);
    const char *separators = strchr(text, '(') ? "" : " ";
    for (char *term = strtok_r(terms, separators, &rest); term;
         term = strtok_r(NULL, separators, &rest)) {
        const struct selector *selector = NULL;
        if (!strpbrk(term, "=(") && *term != '!')
            *ARENA_PUSH(arena, filter.words, filter.word_count) = term;
        else if ((selector = selector_parse(arena, term, &lines->problem)))
            *ARENA_PUSH(arena, filter.selectors, filter.selector_count) = selector;
    }
    return filter;
}

static bool row_has(const struct row *row, const char *word, bool namespaces)
{
    const char *slash = strchr(word, '/');
    const char *kind = row->kind->short_name;
    if (slash && (size_t)(slash - word) == strlen(kind) && text_starts(word, kind))
        return text_contains(row->name, slash + 1);
    if (slash && text_starts(word, "release/"))
        return text_contains(row->release, slash + 1);
    return text_contains(row->name, word) || text_contains(row->image, word) ||
           text_contains(state_name(row->state), word) || text_contains(row->release, word) ||
           (namespaces && text_contains(row->namespace, word));
}

static bool passes(const struct filter *filter, const struct workload_list *workloads,
                   const struct row *row, struct arena *scratch)
{
    for (size_t i = 0; i < filter->word_count; i++)
        if (!row_has(row, filter->words[i], !workload_list_scope(workloads)->namespace))
            return false;
    if (!filter->selector_count)
        return true;
    const struct object *object = store_get(workload_list_store(workloads), row->uid);
    arena_reset(scratch);
    const cJSON *labels =
        json_get(json_read(scratch, object ? object->json : NULL), "metadata.labels");
    for (size_t i = 0; i < filter->selector_count; i++)
        if (!selector_matches(filter->selectors[i], labels))
            return false;
    return true;
}

static struct fold *fold_for(struct lines *lines, const char *key)
{
    struct fold *fold = map_get(&lines->folds, key);
    if (!fold) {
        fold = xcalloc(1, sizeof *fold + strlen(key) + 1);
        map_put(&lines->folds, memcpy(fold->key, key, strlen(key)), fold);
    }
    return fold;
}

static const char *key_of(struct arena *arena, const char *namespace, const char *release)
{
    return arena_printf(arena, "%s/%s", namespace, release);
}

/* It opens by itself when something happens in it, and then stays so, lest rows jump about. */
static bool is_open(struct lines *lines, const struct release *release, const char *key,
                    bool wanted)
{
    const struct fold *fold = map_get(&lines->folds, key);
    if (fold)
        return fold->open;
    if (wanted || release->worst->state < STATE_UNKNOWN || release_is_mixed(release))
        return fold_for(lines, key)->open = true;
    return false;
}

static void add_release(struct lines *lines, const struct release *release, const bool *passing,
                        const struct workload_list *workloads, bool filtered, const char *selected)
{
    const char *key = key_of(&lines->arena, release->namespace, release->name);
    bool wanted = release->count == workload_list_count(workloads);
    for (size_t i = 0; i < release->count; i++)
        wanted |= text_is(release->rows[i]->uid, selected);
    bool open = filtered || is_open(lines, release, key, wanted);
    /* Under a filter, its key would act on members that are out of sight. */
    size_t shown = 0;
    for (size_t i = 0; i < release->count; i++)
        shown += passing[workload_list_index(workloads, release->rows[i])];
    bool whole = shown == release->count;
    if (whole)
        *ARENA_PUSH(&lines->arena, lines->items, lines->count) =
            (struct line){ release->worst, release, key, .heading = true, .open = open };
    for (size_t i = 0; open && i < release->count; i++) {
        const struct row *row = release->rows[i];
        if (passing[workload_list_index(workloads, row)])
            *ARENA_PUSH(&lines->arena, lines->items, lines->count) =
                (struct line){ row, whole ? release : NULL, row->uid, .last = !--shown };
    }
}

/* A release that is half new has no failing row to lift it, so it goes above the healthy ones. */
static bool comes_now(const struct release *release, const struct row *row, bool lifting)
{
    bool lifted = release && release_is_mixed(release) && release->rows[0]->state >= STATE_UNKNOWN;
    return lifting == (lifted || row->state < STATE_UNKNOWN);
}

void lines_update(struct lines *lines, const struct workload_list *workloads,
                  const char *filter_text, const char *selected)
{
    if (lines->made_version == workload_list_version(workloads) &&
        text_is(lines->made_filter, filter_text))
        return;
    arena_reset(&lines->arena);
    xreplace(&lines->made_filter, filter_text);
    lines->made_version = workload_list_version(workloads);
    lines->items = NULL;
    lines->count = lines->matches = lines->mixed = 0;
    lines->problem.code = ERR_NONE;
    struct filter filter = read_filter(lines, filter_text);
    struct releases releases = releases_of(&lines->arena, workloads);
    size_t count = workload_list_count(workloads);
    bool *passing = arena_array(&lines->arena, count, sizeof *passing);
    struct arena scratch = { 0 };
    for (size_t i = 0; i < count; i++) {
        passing[i] = !lines->problem.code &&
                     passes(&filter, workloads, workload_list_row(workloads, i), &scratch);
        lines->matches += passing[i];
    }
    arena_free(&scratch);
    /* With -l, the list may hold only a part of each release. */
    bool gathers = !workload_list_scope(workloads)->selector;
    for (int lifting = 1; lifting >= 0; lifting--) {
        for (size_t i = 0; i < count; i++) {
            const struct row *row = workload_list_row(workloads, i);
            const struct release *release =
                releases.of_row[i] < 0 ? NULL : &releases.items[releases.of_row[i]];
            release = release && release->count > 1 && gathers ? release : NULL;
            if ((release && release->rows[0] != row) || !comes_now(release, row, lifting))
                continue;
            lines->mixed += release && release_is_mixed(release);
            if (release)
                add_release(lines, release, passing, workloads, *filter_text, selected);
            else if (passing[i])
                *ARENA_PUSH(&lines->arena, lines->items, lines->count) =
                    (struct line){ row, .key = row->uid };
        }
    }
}

int lines_find(const struct lines *lines, const struct workload_list *workloads, const char *key)
{
    const struct row *row = workload_list_find(workloads, key);
    int folded = -1;
    for (size_t i = 0; key && i < lines->count; i++) {
        const struct line *line = &lines->items[i];
        if (line->heading ? text_is(line->key, key) : line->row == row)
            return (int)i;
        if (row && line->heading && text_is(line->release->name, row->release) &&
            text_is(line->release->namespace, row->namespace))
            folded = (int)i;
    }
    return folded;
}

void lines_fold(struct lines *lines, const struct line *line, bool open)
{
    fold_for(lines, key_of(&lines->arena, line->release->namespace, line->release->name))->open =
        open;
    lines->made_version = 0;
}

void lines_fold_all(struct lines *lines)
{
    bool any_open = false;
    for (size_t i = 0; i < lines->count; i++)
        any_open |= lines->items[i].heading && lines->items[i].open;
    for (size_t i = 0; i < lines->count; i++)
        if (lines->items[i].heading)
            lines_fold(lines, &lines->items[i], !any_open);
}
