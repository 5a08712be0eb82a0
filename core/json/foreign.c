#include "core/json/foreign.h"

#define SAVE_AGAIN "Save the objects with `kubectl get deploy,rs,pods,events -o yaml`"

const char *foreign_archive(struct span bytes)
{
    static const char *const archives[][2] = {
        { "\x1f\x8b",
          "it is compressed with gzip. Unpack it first, or pipe it through `gzip -dc`" },
        { "\x28\xb5\x2f\xfd",
          "it is compressed with zstd. Unpack it first, or pipe it through `zstd -dc`" },
        { "\3757zXZ", "it is compressed with xz. Unpack it first, or pipe it through `xz -dc`" },
        { "BZh91AY",
          "it is compressed with bzip2. Unpack it first, or pipe it through `bzip2 -dc`" },
        { "PK\3\4", "it is a zip archive or an office document. Give the text file that is in it" },
    };
    for (size_t i = 0; i < COUNT(archives); i++)
        if (scan_begins(bytes, archives[i][0]))
            return archives[i][1];
    return NULL;
}

const char *foreign_report(struct span text, size_t *line)
{
    for (*line = 1; text.len; ++*line) {
        struct span row = scan_line(&text);
        if (scan_begins(row, "NAME ") || scan_begins(row, "NAMESPACE ") ||
            scan_begins(row, "LAST SEEN "))
            return "this is a table, which has too little in it. " SAVE_AGAIN;
        if (scan_begins(row, "Name:  "))
            return "this is from `kubectl describe`, which rolltop cannot read. " SAVE_AGAIN;
    }
    return NULL;
}
