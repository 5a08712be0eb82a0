#include "tui/term/terminal.h"

#include <curses.h>
#include <errno.h>
#include <ev.h>
#include <fcntl.h>
#include <langinfo.h>
#include <locale.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <term.h>
#include <unistd.h>

#include "core/base/text.h"
#include "tui/term/rescue.h"
#include "tui/term/sequences.h"

#if NCURSES_VERSION_MAJOR * 100 + NCURSES_VERSION_MINOR < 601
#error "rolltop needs ncurses 6.1 or later, for alloc_pair"
#endif

/* Clicks and the wheel, reported in SGR form, and bracketed paste. */
#define MODES_ON "\033[?1000h\033[?1006h\033[?2004h"
#define MODES_OFF "\033[?2004l\033[?1006l\033[?1000l"
#define MAX_SIDE 2000

static const int watched_signals[] = { SIGINT, SIGTERM, SIGHUP, SIGTSTP, SIGCONT, SIGWINCH };

struct curses_style {
    bool known;
    attr_t attributes;
    int pair;
};

struct terminal {
    struct ev_loop *loop;
    struct terminal_hooks hooks;
    int fd;
    FILE *keyboard; /* /dev/tty, when standard input would not do */
    SCREEN *screen;
    struct termios found;
    bool ours; /* false while lent out or suspended */
    bool lent;
    bool titled; /* the title that was found is on the terminal's stack */
    bool ascii;
    int colours;

    struct theme theme;
    struct curses_style styles[PAINT_COUNT][PAINT_COUNT];
    struct canvas shown; /* what ncurses holds; empty when it must be given everything */

    struct input_decoder decoder;
    ev_io reader;
    ev_timer patience;
    ev_signal signals[COUNT(watched_signals)];
};

static const char *capability(const char *name)
{
    return text_or(tigetstr(name), "");
}

/* terminfo has no entry for these modes on most systems, but whatever speaks ANSI ignores them. */
static void send_modes(const char *sequence)
{
    if (text_starts(capability("cup"), "\033[")) {
        fputs(sequence, stdout);
        fflush(stdout);
    }
}

static void restore_title(struct terminal *terminal)
{
    if (terminal->titled)
        send_modes(SEQUENCE_RESTORE_TITLE);
    terminal->titled = false;
}

static void fit_window(struct terminal *terminal)
{
    struct winsize size;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row && size.ws_col)
        resize_term(MIN(size.ws_row, MAX_SIDE), MIN(size.ws_col, MAX_SIDE));
    canvas_free(&terminal->shown);
    clearok(curscr, TRUE);
}

/* ncurses would set modes on standard output alone, which need not be where the keys come from. */
static void take(struct terminal *terminal)
{
    erase();
    fit_window(terminal);
    rescue_arm(true);
    refresh();
    curs_set(0);
    struct termios raw_modes = terminal->found;
    raw_modes.c_iflag &= ~(tcflag_t)(IXON | ICRNL | INLCR | IGNCR | ISTRIP | BRKINT);
    raw_modes.c_oflag &= ~(tcflag_t)ONLCR;
    raw_modes.c_lflag &= ~(tcflag_t)(ICANON | ECHO | ISIG | IEXTEN);
    /* Reads never wait, yet the descriptor, which the shell shares, is not made non-blocking. */
    raw_modes.c_cc[VMIN] = 0;
    raw_modes.c_cc[VTIME] = 0;
    tcsetattr(terminal->fd, TCSADRAIN, &raw_modes);
    send_modes(MODES_ON);
    terminal->ours = true;
    terminal->decoder = (struct input_decoder){ 0 };
    ev_io_start(terminal->loop, &terminal->reader);
}

static void give_back(struct terminal *terminal)
{
    if (!terminal->ours)
        return;
    terminal->ours = false;
    ev_io_stop(terminal->loop, &terminal->reader);
    ev_timer_stop(terminal->loop, &terminal->patience);
    restore_title(terminal);
    send_modes(MODES_OFF);
    endwin();
    /* Flushed, so that the shell does not run the rest of a paste. */
    tcsetattr(terminal->fd, TCSAFLUSH, &terminal->found);
    rescue_arm(false);
}

static void retake(struct terminal *terminal)
{
    if (terminal->lent)
        return;
    take(terminal);
    terminal->hooks.redraw(terminal->hooks.context);
}

/* The whole process group stops, as it would for the terminal's own Ctrl-Z. With no shell to bring
 * it back, the system discards the signal and the screen simply returns. */
static void suspend(struct terminal *terminal)
{
    give_back(terminal);
    struct sigaction stop = { .sa_handler = SIG_DFL };
    struct sigaction watching;
    sigemptyset(&stop.sa_mask);
    sigaction(SIGTSTP, &stop, &watching);
    kill(0, SIGTSTP);
    sigaction(SIGTSTP, &watching, NULL);
    /* After `bg`, this stops the program again until it is in the foreground. */
    tcdrain(terminal->fd);
    ev_now_update(terminal->loop);
    retake(terminal);
}

static void on_signal(struct ev_loop *loop, ev_signal *watcher, int events)
{
    (void)loop, (void)events;
    struct terminal *terminal = watcher->data;
    if (watcher->signum == SIGTSTP)
        suspend(terminal);
    else if (watcher->signum == SIGCONT)
        retake(terminal);
    else if (watcher->signum != SIGWINCH)
        terminal->hooks.end(terminal->hooks.context, watcher->signum);
    else if (terminal->ours) {
        fit_window(terminal);
        terminal->hooks.redraw(terminal->hooks.context);
    }
}

static void on_input(void *context, const struct input *input)
{
    struct terminal *terminal = context;
    if (input->key == INPUT_CTRL_Z && input->origin == INPUT_TYPED)
        raise(SIGTSTP);
    else if (input->key == INPUT_CTRL_L && input->origin == INPUT_TYPED)
        raise(SIGWINCH);
    else
        terminal->hooks.input(terminal->hooks.context, input);
}

static void on_readable(struct ev_loop *loop, ev_io *watcher, int events)
{
    (void)events;
    struct terminal *terminal = watcher->data;
    char bytes[INPUT_CHUNK];
    ssize_t got = read(terminal->fd, bytes, sizeof bytes);
    struct termios modes;
    if (got <= 0 && tcgetattr(terminal->fd, &modes) != 0) {
        ev_io_stop(loop, watcher);
        terminal->hooks.end(terminal->hooks.context, SIGHUP);
    }
    if (got <= 0)
        return;
    restore_title(terminal);
    input_feed(&terminal->decoder, bytes, (size_t)got, ev_now(loop), on_input, terminal);
    terminal->patience.repeat = input_patience(&terminal->decoder);
    ev_timer_again(loop, &terminal->patience);
}

static void on_patience_over(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)events;
    struct terminal *terminal = timer->data;
    ev_timer_stop(loop, timer);
    input_flush(&terminal->decoder, on_input, terminal);
}

/* Before ncurses starts, which then leaves these signals alone. */
static void watch(struct terminal *terminal)
{
    ev_io_init(&terminal->reader, on_readable, terminal->fd, EV_READ);
    ev_set_priority(&terminal->reader, EV_MAXPRI);
    ev_timer_init(&terminal->patience, on_patience_over, 0, 0);
    terminal->reader.data = terminal->patience.data = terminal;
    for (size_t i = 0; i < COUNT(watched_signals); i++) {
        ev_signal *watcher = &terminal->signals[i];
        ev_signal_init(watcher, on_signal, watched_signals[i]);
        watcher->data = terminal;
        ev_signal_start(terminal->loop, watcher);
    }
}

static bool find_keyboard(struct terminal *terminal, struct error *err)
{
    terminal->fd = STDIN_FILENO;
    if (!isatty(STDIN_FILENO)) {
        terminal->keyboard = fopen("/dev/tty", "r");
        if (!terminal->keyboard)
            return error_set(err, ERR_USAGE, "cannot read keys from /dev/tty: %s", strerror(errno));
        terminal->fd = fileno(terminal->keyboard);
        fcntl(terminal->fd, F_SETFD, FD_CLOEXEC);
    }
    return tcgetattr(terminal->fd, &terminal->found) == 0 ||
           error_set(err, ERR_USAGE, "cannot use the terminal: %s", strerror(errno));
}

/* Asked first, because a newterm that fails leaks. */
static bool is_known(const char *type)
{
    int status;
    if (setupterm(type, STDOUT_FILENO, &status) != OK)
        return false;
    del_curterm(cur_term);
    return true;
}

static bool start_curses(struct terminal *terminal, struct error *err)
{
    const char *type = text_or(getenv("TERM"), "dumb");
    FILE *keyboard = terminal->keyboard ? terminal->keyboard : stdin;
    /* A jump host seldom knows the newest terminals, and they all imitate xterm. */
    terminal->screen = newterm(is_known(type) ? type : "xterm-256color", stdout, keyboard);
    if (!terminal->screen || !*capability("cup")) {
        if (terminal->screen)
            endwin();
        return error_set(err, ERR_USAGE,
                         "a terminal of type \"%s\" cannot show the live screen; "
                         "set TERM, or use `rolltop status`",
                         type);
    }
    nonl();
    typeahead(-1);
    leaveok(stdscr, TRUE);
    idlok(stdscr, TRUE);
    if (has_colors() && !*text_or(getenv("NO_COLOR"), "") && start_color() == OK) {
        use_default_colors();
        terminal->colours = COLORS;
    }
    /* Until it has once been suspended, ncurses makes a write for each move of the cursor. */
    endwin();
    return true;
}

static void prepare_rescue(const struct terminal *terminal)
{
    char *sequence = xasprintf("%s%s%s%s", MODES_OFF, capability("sgr0"), capability("cnorm"),
                               capability("rmcup"));
    rescue_install(terminal->fd, &terminal->found, sequence);
    free(sequence);
}

static void release(struct terminal *terminal)
{
    for (size_t i = 0; i < COUNT(watched_signals); i++)
        ev_signal_stop(terminal->loop, &terminal->signals[i]);
    if (terminal->screen)
        delscreen(terminal->screen);
    if (terminal->keyboard)
        fclose(terminal->keyboard);
    canvas_free(&terminal->shown);
    free(terminal);
}

bool terminal_open(struct ev_loop *loop, const struct terminal_hooks *hooks, struct terminal **out,
                   struct error *err)
{
    struct terminal *terminal = xcalloc(1, sizeof *terminal);
    terminal->loop = loop;
    terminal->hooks = *hooks;
    setlocale(LC_CTYPE, "");
    terminal->ascii = !text_is(nl_langinfo(CODESET), "UTF-8");
    bool ok = find_keyboard(terminal, err);
    if (ok) {
        watch(terminal);
        ok = start_curses(terminal, err);
    }
    if (!ok) {
        release(terminal);
        return false;
    }
    prepare_rescue(terminal);
    take(terminal);
    *out = terminal;
    return true;
}

void terminal_close(struct terminal *terminal)
{
    give_back(terminal);
    rescue_remove();
    release(terminal);
}

void terminal_set_theme(struct terminal *terminal, const struct theme *theme)
{
    terminal->theme = *theme;
    if (terminal->colours < 8)
        theme_builtin("mono", &terminal->theme);
    memset(terminal->styles, 0, sizeof terminal->styles);
    canvas_free(&terminal->shown);
}

void terminal_prepare(const struct terminal *terminal, struct canvas *canvas)
{
    canvas_reset(canvas, getmaxx(stdscr), getmaxy(stdscr), terminal->ascii);
}

static struct curses_style *style_of(struct terminal *terminal, const struct cell *cell)
{
    /* In the order of the STYLE_ bits. */
    static const attr_t attributes[] = { A_BOLD, A_DIM, A_ITALIC, A_UNDERLINE, A_REVERSE };
    struct curses_style *style = &terminal->styles[cell->paint][cell->ground];
    if (style->known)
        return style;
    struct ink ink = theme_ink(&terminal->theme, cell->paint, cell->ground, terminal->colours);
    style->known = true;
    for (size_t i = 0; i < COUNT(attributes); i++)
        if (ink.attributes & 1U << i)
            style->attributes |= attributes[i];
    if (ink.front != COLOUR_DEFAULT || ink.back != COLOUR_DEFAULT)
        style->pair = alloc_pair(ink.front, ink.back);
    style->pair = MAX(style->pair, 0);
    return style;
}

static void show_cell(struct terminal *terminal, int x, int y, const struct cell *cell)
{
    wchar_t characters[CCHARW_MAX + 1] = { 0 };
    const char *text = cell->text;
    for (size_t i = 0; i < CCHARW_MAX && *text; i++)
        characters[i] = (wchar_t)text_next(&text);
    /* ncurses would spell out a character that the C library does not know, over several cells. */
    if (wcwidth(characters[0]) != cell->width)
        wcscpy(characters, L"?");
    struct curses_style *style = style_of(terminal, cell);
    cchar_t glyph;
    setcchar(&glyph, characters, style->attributes, 0, &style->pair);
    mvadd_wch(y, x, &glyph);
}

void terminal_show(struct terminal *terminal, const struct canvas *canvas)
{
    if (!terminal->ours)
        return;
    bool all = terminal->shown.w != canvas->w || terminal->shown.h != canvas->h;
    if (all)
        canvas_reset(&terminal->shown, canvas->w, canvas->h, canvas->ascii);
    bool changed = false;
    size_t row_size = (size_t)canvas->w * sizeof *canvas->cells;
    for (int y = 0; y < canvas->h; y++) {
        const struct cell *row = canvas->cells + y * canvas->w;
        struct cell *shown = terminal->shown.cells + y * canvas->w;
        if (!all && memcmp(row, shown, row_size) == 0)
            continue;
        for (int x = 0; x < canvas->w; x++)
            if (row[x].width && (all || memcmp(&row[x], &shown[x], sizeof *row) != 0))
                show_cell(terminal, x, y, &row[x]);
        memcpy(shown, row, row_size);
        changed = true;
    }
    if (changed)
        refresh();
}

void terminal_alert(struct terminal *terminal, const char *text, const char *title)
{
    if (!terminal->ours)
        return;
    struct buf out = { 0 };
    buf_puts(&out, terminal->titled ? "" : SEQUENCE_SAVE_TITLE);
    terminal->titled = true;
    sequence_title(&out, title);
    sequence_alert(&out, text);
    send_modes(out.data);
    buf_free(&out);
}

void terminal_copy(struct terminal *terminal, const char *text)
{
    if (!terminal->ours)
        return;
    struct buf out = { 0 };
    sequence_copy(&out, text);
    send_modes(out.data);
    buf_free(&out);
}

void terminal_lend(struct terminal *terminal)
{
    terminal->lent = true;
    give_back(terminal);
}

void terminal_reclaim(struct terminal *terminal)
{
    terminal->lent = false;
    retake(terminal);
}
