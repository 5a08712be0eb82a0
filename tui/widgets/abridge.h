/* Long names, cut so that they can still be told apart. Results live in the arena. */
#ifndef TUI_WIDGETS_ABRIDGE_H
#define TUI_WIDGETS_ABRIDGE_H

#include "core/base/arena.h"

/* "web:1591636e" of "123.dkr.ecr.example.com/shop/web:1591636eaf49c1e8e1e5df139a6b75dd9a69827f". */
const char *abridge_image(struct arena *arena, const char *image);
/*
 * The same for two images, but never so short that different ones look equal. If only the tag
 * differs, `*after` becomes the tag alone, so that the pair says the image's name once.
 */
void abridge_images(struct arena *arena, const char **before, const char **after);
/* Any text, with each long hash in it cut to eight digits and an ellipsis. */
const char *abridge_hashes(struct arena *arena, const char *text);
/* "eu-west-1:…9012/prod" of an EKS cluster's ARN. Any other name stays as it is. */
const char *abridge_context(struct arena *arena, const char *context);

/*
 * Cuts a name to `width` cells. It keeps whatever leads up to a slash, as in "deploy/web", and then
 * the words in which it differs from the `others`. They may include the name itself.
 */
const char *abridge_name(struct arena *arena, const char *name, int width,
                         const char *const *others, size_t other_count);

#endif
