#include "core/base/encoding.h"

#include <string.h>

#include "core/base/text.h"

static const char base64_digits[] =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

static uint32_t utf16_unit(const unsigned char *at, bool big_endian)
{
    return big_endian ? (uint32_t)at[0] << 8 | at[1] : (uint32_t)at[1] << 8 | at[0];
}

static bool from_utf16(struct buf *out, const unsigned char *bytes, size_t len, bool big_endian)
{
    for (size_t i = 0; i + 1 < len; i += 2) {
        uint32_t character = utf16_unit(bytes + i, big_endian);
        if (character >= 0xd800 && character <= 0xdfff) {
            uint32_t low = i + 3 < len ? utf16_unit(bytes + i + 2, big_endian) : 0;
            if (character > 0xdbff || low < 0xdc00 || low > 0xdfff)
                return false;
            character = 0x10000 + ((character - 0xd800) << 10) + (low - 0xdc00);
            i += 2;
        }
        text_put_utf8(out, character);
    }
    return len % 2 == 0;
}

bool encoding_to_utf8(const char **bytes, size_t *len, struct buf *storage)
{
    const unsigned char *raw = (const unsigned char *)*bytes;
    bool ok = true;
    if (*len >= 2) {
        /* Without a BOM, UTF-16 shows in the NUL that is half of its first, ASCII, character. */
        bool big_endian = (raw[0] == 0xfe && raw[1] == 0xff) || (!raw[0] && raw[1]);
        bool little_endian = (raw[0] == 0xff && raw[1] == 0xfe) || (raw[0] && !raw[1]);
        if (big_endian || little_endian) {
            ok = from_utf16(storage, raw, *len, big_endian);
            *bytes = buf_text(storage);
            *len = storage->len;
        }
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
