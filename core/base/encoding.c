#include "core/base/encoding.h"

#include <iconv.h>
#include <string.h>

static const char base64_digits[] =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

static bool convert(struct buf *out, const char *charset, const char *bytes, size_t len)
{
    iconv_t converter = iconv_open("UTF-8", charset);
    if ((intptr_t)converter == -1)
        return false;
    size_t room = len / 2 * 3; /* two bytes become three at most */
    char *from = (char *)bytes, *to = buf_reserve(out, room);
    bool ok = iconv(converter, &from, &len, &to, &room) != (size_t)-1;
    *to = '\0';
    out->len = (size_t)(to - out->data);
    iconv_close(converter);
    return ok;
}

/* As YAML defines it: by the BOM, or by the zero byte of the first character, which is ASCII. */
static const char *utf16_charset(const char *bytes)
{
    if (!memcmp(bytes, "\xfe\xff", 2) || (!bytes[0] && bytes[1]))
        return "UTF-16BE";
    return !memcmp(bytes, "\xff\xfe", 2) || (bytes[0] && !bytes[1]) ? "UTF-16LE" : NULL;
}

bool encoding_to_utf8(const char **bytes, size_t *len, struct buf *storage)
{
    const char *charset = *len >= 2 ? utf16_charset(*bytes) : NULL;
    bool ok = !charset || convert(storage, charset, *bytes, *len);
    if (charset) {
        *bytes = buf_text(storage);
        *len = storage->len;
    }
    while (*len >= 3 && !memcmp(*bytes, "\xef\xbb\xbf", 3)) {
        *bytes += 3;
        *len -= 3;
    }
    return ok;
}

void encoding_put_base64(struct buf *out, const char *bytes, size_t len)
{
    for (size_t i = 0; i < len; i += 3) {
        uint32_t group = 0;
        for (size_t k = 0; k < 3; k++)
            group = group << 8 | (i + k < len ? (unsigned char)bytes[i + k] : 0);
        for (size_t k = 0; k < 4; k++)
            buf_putc(out, i + k <= len ? base64_digits[group >> (18 - 6 * k) & 63] : '=');
    }
}

static int base64_value(char digit)
{
    if (digit == '-' || digit == '_')
        return digit == '-' ? 62 : 63;
    const char *found = digit ? strchr(base64_digits, digit) : NULL;
    return found ? (int)(found - base64_digits) : -1;
}

bool encoding_from_base64(struct buf *out, const char *text, size_t len)
{
    uint32_t group = 0;
    int bits = 0;
    bool padded = false;
    for (size_t i = 0; i < len; i++) {
        padded |= text[i] == '=';
        if (text[i] && strchr("= \t\r\n", text[i]))
            continue;
        int value = base64_value(text[i]);
        if (value < 0 || padded)
            return false;
        group = group << 6 | (uint32_t)value;
        bits += 6;
        if (bits >= 8) {
            bits -= 8;
            buf_putc(out, (char)(group >> bits & 0xff));
        }
    }
    return bits < 6;
}
