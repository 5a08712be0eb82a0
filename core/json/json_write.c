/* The printing half of json.h. cJSON's own printer passes C1 controls and cannot restore \u0000. */
#include <stdlib.h>

#include "core/json/json.h"

/* How many bytes at `at` need an escape, and for which character. */
static int escaped_character(const unsigned char *at, unsigned *character)
{
    *character = at[0];
    if (at[0] < 0x20 || at[0] == '"' || at[0] == '\\' || at[0] == 0x7f)
        return 1;
    if ((at[0] == 0xc2 && at[1] >= 0x80 && at[1] <= 0x9f) || (at[0] == 0xc0 && at[1] == 0x80)) {
        *character = at[0] == 0xc2 ? at[1] : 0;
        return 2;
    }
    return 0;
}

static bool is_plain(char byte)
{
    return (unsigned char)(byte - ' ') < 0x7f - ' ' && byte != '"' && byte != '\\';
}

void json_write_string(struct buf *out, const char *text)
{
    buf_putc(out, '"');
    const char *plain = text;
    while (is_plain(*text))
        text++;
    while (*text) {
        unsigned character;
        int len = escaped_character((const unsigned char *)text, &character);
        if (!len) {
            text++;
            continue;
        }
        buf_add(out, plain, (size_t)(text - plain));
        if (character == '"' || character == '\\' || character == '\n')
            buf_printf(out, "\\%c", character == '\n' ? 'n' : (char)character);
        else
            buf_printf(out, "\\u%04x", character);
        plain = text += len;
    }
    buf_add(out, plain, (size_t)(text - plain));
    buf_putc(out, '"');
}

/* Every template is written as it arrives, and printf is slow. */
static void write_integer(struct buf *out, int64_t value)
{
    char digits[20], *at = digits + sizeof digits;
    for (int64_t left = llabs(value); left || at == digits + sizeof digits; left /= 10)
        *--at = (char)('0' + left % 10);
    if (value < 0)
        *--at = '-';
    buf_add(out, at, (size_t)(digits + sizeof digits - at));
}

static void write_number(struct buf *out, const cJSON *node)
{
    double value = node->valuedouble;
    if (value < 9e15 && value > -9e15 && value == (double)(int64_t)value) {
        write_integer(out, (int64_t)value);
        return;
    }
    char *digits = cJSON_PrintUnformatted(node);
    buf_puts(out, digits ? digits : "null");
    free(digits);
}

static void new_line(struct buf *out, int depth)
{
    if (depth < 0)
        return;
    buf_putc(out, '\n');
    while (depth--)
        buf_add(out, "  ", 2);
}

static void write_children(struct buf *out, const cJSON *node, int depth)
{
    bool object = cJSON_IsObject(node);
    int inner = depth < 0 ? depth : depth + 1;
    buf_putc(out, object ? '{' : '[');
    JSON_EACH (item, node) {
        new_line(out, inner);
        if (object) {
            json_write_string(out, item->string);
            buf_putc(out, ':');
            if (depth >= 0)
                buf_putc(out, ' ');
        }
        json_write_indented(out, item, inner);
        if (item->next)
            buf_putc(out, ',');
        else
            new_line(out, depth);
    }
    buf_putc(out, object ? '}' : ']');
}

void json_write_indented(struct buf *out, const cJSON *node, int depth)
{
    switch (node ? node->type & 0xff : cJSON_NULL) {
    case cJSON_Object:
    case cJSON_Array:
        write_children(out, node, depth);
        break;
    case cJSON_String:
        json_write_string(out, node->valuestring);
        break;
    case cJSON_Number:
        write_number(out, node);
        break;
    case cJSON_Raw:
        buf_puts(out, node->valuestring);
        break;
    case cJSON_True:
        buf_puts(out, "true");
        break;
    case cJSON_False:
        buf_puts(out, "false");
        break;
    default:
        buf_puts(out, "null");
    }
}

void json_write(struct buf *out, const cJSON *node)
{
    json_write_indented(out, node, -1);
}

char *json_print(const cJSON *node)
{
    struct buf out = { 0 };
    json_write(&out, node);
    return buf_take(&out);
}

char *json_print_in(struct arena *arena, const cJSON *node)
{
    struct buf out = { 0 };
    json_write(&out, node);
    return arena_adopt(arena, &out);
}
