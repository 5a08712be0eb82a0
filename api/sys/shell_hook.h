/* Runs the user's shell command in the background, a few at a time, and never waits for it. */
#ifndef API_SYS_SHELL_HOOK_H
#define API_SYS_SHELL_HOOK_H

#include "core/base/chrono.h"

struct ev_loop;
struct shell_hook;

enum { SHELL_HOOK_MOST_RUNNING = 4, SHELL_HOOK_MOST_WAITING = 1000 };
#define SHELL_HOOK_TIME_LIMIT MINUTE

/* Called from the loop with words such as "exited with 7: curl: cannot connect". */
typedef void shell_hook_problem(void *user, const char *problem);

/* The command must outlive it. One run is killed after `limit`. */
struct shell_hook *shell_hook_new(struct ev_loop *loop, const char *command, millis limit,
                                  shell_hook_problem *problem, void *user);
/* `pairs` are NAME=VALUE for its environment, and end with NULL. They are copied. */
void shell_hook_run(struct shell_hook *hook, const char *const *pairs);
/* Those that have started go on. Returns how many never did. Takes NULL. */
size_t shell_hook_free(struct shell_hook *hook);

#endif
