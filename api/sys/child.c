#include "api/sys/child.h"

#include <signal.h>
#include <string.h>

extern char **environ;

char **child_environment(struct arena *arena, const char *const *first, const char *const *later)
{
    const char *const *sources[] = { (const char *const *)environ, first, later };
    const char **pairs = NULL;
    size_t count = 0;
    for (size_t source = 0; source < COUNT(sources); source++) {
        for (const char *const *pair = sources[source]; pair && *pair; pair++) {
            size_t i = 0, len = strcspn(*pair, "=") + 1;
            while (i < count && strncmp(pairs[i], *pair, len))
                i++;
            if (i == count)
                (void)ARENA_PUSH(arena, pairs, count);
            pairs[i] = *pair;
        }
    }
    (void)ARENA_PUSH(arena, pairs, count);
    return (char **)pairs;
}

void child_reset_signals(void)
{
    /* Not SIGHUP, which stays ignored under nohup. */
    static const int signals[] = { SIGPIPE, SIGXFSZ, SIGINT,  SIGQUIT,
                                   SIGTERM, SIGTSTP, SIGCONT, SIGWINCH };
    for (size_t i = 0; i < COUNT(signals); i++)
        signal(signals[i], SIG_DFL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}
