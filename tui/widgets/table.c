#include "tui/widgets/table.h"

#include <string.h>

#include "core/base/text.h"
#include "tui/widgets/abridge.h"

enum { ROOMY_HEIGHT = 5, ROOMY_WIDTH = 60, COLUMNS_PER_GAP = 24 };

struct table_cell {
    const char *text;
    const struct bar *bar;
    enum paint paint;
    bool note;
};

struct table {
    struct frame *frame;
    const struct column *columns;
    size_t column_count;
    struct scroll *scroll;
    struct rect titles;
    struct table_cell *cells;
    size_t filled;
    int *remembered;
    int wanted[TABLE_COLUMNS], widths[TABLE_COLUMNS];
    int gap;
};

struct table *table_begin(struct frame *frame, const struct column *columns, size_t column_count,
                          struct rect area, struct scroll *scroll, int row_count)
{
    struct table *table = arena_array(frame->arena, 1, sizeof *table);
    table->frame = frame;
    table->columns = columns;
    table->column_count = column_count;
    table->scroll = scroll;
    bool titled = false;
    for (size_t i = 0; i < column_count; i++)
        titled |= *columns[i].title != '\0';
    if (titled && (area.h > row_count || area.h >= ROOMY_HEIGHT))
        table->titles = rect_take_top(&area, 1);
    scroll_fit(scroll, row_count, area, true);
    table->cells = arena_array(frame->arena, column_count * (size_t)area.h, sizeof *table->cells);
    return table;
}

static void add(struct table *table, struct table_cell cell, int width)
{
    int *wanted = &table->wanted[table->filled % table->column_count];
    *wanted = MAX(*wanted, width);
    table->cells[table->filled++] = cell;
}

void table_text(struct table *table, enum paint paint, const char *text)
{
    text = text ? text : "";
    add(table, (struct table_cell){ .text = text, .paint = paint }, text_width(text));
}

void table_bar(struct table *table, struct bar bar)
{
    struct bar *copy = arena_take(table->frame->arena, sizeof *copy);
    *copy = bar;
    int most = table->columns[table->filled % table->column_count].most;
    add(table, (struct table_cell){ .bar = copy }, bar.dots ? MIN(bar_total(&bar), most) : most);
}

void table_note(struct table *table, enum paint paint, const char *text)
{
    table->cells[table->filled] = (struct table_cell){ .text = text, .paint = paint, .note = true };
    table->filled += table->column_count;
}

void table_remember(struct table *table, int *widths)
{
    table->remembered = widths;
}

static int gap_before(const struct table *table, size_t column)
{
    return table->columns[column].flags & COLUMN_CLOSE ? 1 : table->gap;
}

static int total_width(const struct table *table)
{
    int total = 0;
    for (size_t i = 0; i < table->column_count; i++)
        if (table->widths[i])
            total += table->widths[i] + (total ? gap_before(table, i) : 0);
    return total;
}

static void measure(struct table *table)
{
    for (size_t i = 0; i < table->column_count; i++) {
        const struct column *column = &table->columns[i];
        int *wanted = &table->wanted[i];
        if (table->remembered)
            *wanted = table->remembered[i] = MAX(*wanted, table->remembered[i]);
        if (*wanted && table->titles.h)
            *wanted = MAX(*wanted, text_width(column->title));
        table->widths[i] = column->least ? MIN(*wanted, column->least) : *wanted;
    }
}

/* Of the columns that have all these flags. */
static bool drop_column(struct table *table, unsigned flags)
{
    int *victim = NULL;
    int rank = 0;
    for (size_t i = 0; i < table->column_count; i++) {
        const struct column *column = &table->columns[i];
        if (table->widths[i] && column->rank > rank && (column->flags & flags) == flags) {
            rank = column->rank;
            victim = &table->widths[i];
        }
    }
    if (victim)
        *victim = 0;
    return victim != NULL;
}

/* The order in which columns are made whole. */
enum claim { CLAIM_ESSENTIAL, CLAIM_TEXT, CLAIM_SPARE, CLAIM_BAR, CLAIMS };

static enum claim claim_of(const struct column *column)
{
    if (column->most)
        return CLAIM_BAR;
    if (column->flags & COLUMN_SPARE)
        return CLAIM_SPARE;
    return column->rank ? CLAIM_TEXT : CLAIM_ESSENTIAL;
}

static int text_cut_off(const struct table *table)
{
    int missing = 0;
    for (size_t i = 0; i < table->column_count; i++)
        if (claim_of(&table->columns[i]) < CLAIM_SPARE)
            missing += table->wanted[i] - table->widths[i];
    return missing;
}

static int widen(struct table *table, int spare, enum claim claim)
{
    for (bool grew = true; grew;) {
        grew = false;
        for (size_t i = 0; i < table->column_count && spare > 0; i++) {
            int *width = &table->widths[i];
            if (*width && *width < table->wanted[i] && claim_of(&table->columns[i]) == claim) {
                ++*width;
                spare--;
                grew = true;
            }
        }
    }
    return spare;
}

static void fit(struct table *table, int room)
{
    measure(table);
    table->gap = room >= ROOMY_WIDTH ? 2 : 1;
    while (total_width(table) + text_cut_off(table) > room && drop_column(table, COLUMN_SPARE))
        ;
    while (total_width(table) > room && drop_column(table, 0))
        ;
    int spare = room - total_width(table);
    for (enum claim claim = 0; claim < CLAIMS; claim++)
        spare = widen(table, spare, claim);
    while (table->gap < MAX(room / COLUMNS_PER_GAP, 2)) {
        table->gap++;
        if (total_width(table) > room) {
            table->gap--;
            break;
        }
    }
}

/* An image keeps its tag, and a name reads better from a dash than from the middle of a hash. */
static void draw_tail(struct pen *pen, enum paint paint, const char *text)
{
    enum { LEAST_TAIL = 4 };
    if (text_width(text) <= pen_room(pen)) {
        pen_text(pen, paint, text);
        return;
    }
    const char *tag = strrchr(text, ':');
    const char *joint = tag ? tag : strchr(text, '-');
    while (!tag && joint && text_width(joint) >= pen_room(pen))
        joint = strchr(joint + 1, '-');
    if (joint && (tag || text_width(joint) >= LEAST_TAIL)) {
        pen_text(pen, paint, "…");
        pen_text(pen, paint, joint);
    } else {
        pen_tail(pen, paint, text);
    }
}

static void draw_cell(struct pen *pen, const struct column *column, const struct table_cell *cell)
{
    if (cell->bar)
        bar_draw(pen, cell->bar);
    else if (column->flags & COLUMN_RIGHT)
        pen_right(pen, cell->paint, cell->text);
    else if (column->flags & COLUMN_TAIL)
        draw_tail(pen, cell->paint, cell->text);
    else
        pen_text(pen, cell->paint, cell->text);
}

/* Without cells, the titles. */
static void draw_row(const struct table *table, struct rect row, const struct table_cell *cells)
{
    struct pen pen = pen_at(table->frame->canvas, rect_inset(row, 1, 0), 0);
    if (cells && cells->note) {
        pen_text(&pen, cells->paint, cells->text);
        return;
    }
    bool first = true;
    for (size_t i = 0; i < table->column_count; i++) {
        if (!table->widths[i])
            continue;
        pen_skip(&pen, first ? 0 : gap_before(table, i));
        first = false;
        struct pen place = pen_take(&pen, table->widths[i]);
        struct table_cell title = { .text = table->columns[i].title, .paint = PAINT_HEADING };
        draw_cell(&place, &table->columns[i], cells ? &cells[i] : &title);
    }
}

static void abridge_names(struct table *table, size_t column)
{
    struct arena *arena = table->frame->arena;
    size_t rows = table->filled / table->column_count;
    const char **names = arena_array(arena, rows, sizeof *names);
    for (size_t i = 0; i < rows; i++)
        names[i] = text_or(table->cells[i * table->column_count + column].text, "");
    for (size_t i = 0; i < rows; i++)
        table->cells[i * table->column_count + column].text =
            abridge_name(arena, names[i], table->widths[column], names, rows);
}

static const char *row_text(const struct table *table, const struct table_cell *cells)
{
    struct buf text = { 0 };
    for (size_t i = 0; i < table->column_count; i++) {
        if (text_or(cells[i].text, NULL)) {
            buf_separate(&text, "  ");
            buf_puts(&text, cells[i].text);
        }
    }
    return arena_adopt(table->frame->arena, &text);
}

void table_end(struct table *table, enum table_cursor cursor)
{
    const struct scroll *scroll = table->scroll;
    struct canvas *canvas = table->frame->canvas;
    fit(table, scroll->area.w - 2);
    size_t pointed = (size_t)(scroll->cursor - scroll->top) * table->column_count;
    if (cursor == CURSOR_LIT && pointed < table->filled)
        table->frame->pointed = row_text(table, table->cells + pointed);
    for (size_t i = 0; i < table->column_count; i++)
        if (table->columns[i].flags & COLUMN_NAME && table->widths[i] < table->wanted[i])
            abridge_names(table, i);
    draw_row(table, table->titles, NULL);
    for (size_t i = 0; table->column_count && i < table->filled / table->column_count; i++) {
        struct rect row = rect_row(scroll->area, (int)i);
        draw_row(table, row, table->cells + i * table->column_count);
        if (cursor == CURSOR_HIDDEN || scroll->top + (int)i != scroll->cursor)
            continue;
        canvas_put(canvas, row.x, row.y, row.w, PAINT_FOCUS, "▸");
        if (cursor == CURSOR_LIT)
            canvas_ground(canvas, row, PAINT_SELECTION);
    }
}
