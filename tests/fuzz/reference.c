#include "tests/fuzz/reference.h"

#include <ctype.h>

cJSON *reference_parse(struct span text)
{
    for (size_t i = 0; i < text.len; i++) {
        unsigned char byte = (unsigned char)text.at[i];
        if ((byte < ' ' && byte != '\n' && byte != '\t' && byte != '\r') || (!i && byte == 0xef))
            return NULL;
        for (size_t k = 2; byte == '\\' && k < 6 && i + k < text.len && text.at[i + 1] == 'u'; k++)
            if (!isxdigit((unsigned char)text.at[i + k]))
                return NULL;
    }
    return json_parse(text.at, text.len);
}

bool reference_same(const cJSON *one, const cJSON *other)
{
    char *left = json_print(one), *right = json_print(other);
    bool same = !one == !other && text_is(left, right);
    free(left);
    free(right);
    return same;
}
