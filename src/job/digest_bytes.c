/** A digest's rows travel as they lie in memory, so both ends must have the same layout. */
#include "job/digest.h"

#include "base/error.h"

#include <zlib.h>

#define SIZE_OF_ROW(type, table) sizeof(type),

/** What two ends must agree on. */
static const struct layout {
    uint64_t version[3];
    uint64_t sizes[32];
} layout = {{SREEL_VERSION_MAJOR, SREEL_VERSION_MINOR, SREEL_VERSION_PATCH},
            {sizeof(sr_digest_totals), SR_DIGEST_TABLES(SIZE_OF_ROW)}};

static uint64_t checksum_of(const char *data, size_t size)
{
    return crc32_z(0, (const unsigned char *)data, size);
}

static bool put_rows(sr_bytes *bytes, const void *rows, uint64_t count, size_t row_size)
{
    return sr_bytes_append(bytes, &count, sizeof count) &&
           (count == 0 || sr_bytes_append(bytes, rows, count * row_size));
}

bool sr_digest_pack(const sr_digest *digest, sr_bytes *bytes)
{
    bool ok = sr_bytes_append(bytes, &layout, sizeof layout) &&
              sr_bytes_append(bytes, &digest->totals, sizeof digest->totals);
#define PUT(type, table)                                                                           \
    ok = ok && put_rows(bytes, digest->table.items, digest->table.count, sizeof(type));
    SR_DIGEST_TABLES(PUT)
#undef PUT
    for (uint32_t i = 0; ok && i < sr_interner_count(&digest->strings); i++) {
        sr_text string = sr_interned(&digest->strings, i);
        ok = put_rows(bytes, string.data, string.size, 1);
    }
    uint64_t checksum = checksum_of(bytes->items, bytes->count);
    return ok && sr_bytes_append(bytes, &checksum, sizeof checksum);
}

static sr_text take(sr_text *rest, size_t size)
{
    sr_text taken = {rest->data, SR_MIN(size, rest->size)};
    *rest = (sr_text){rest->data + taken.size, rest->size - taken.size};
    return taken;
}

static sr_text take_rows(sr_text *rest, size_t row_size)
{
    uint64_t count = 0;
    sr_text field = take(rest, sizeof count);
    memcpy(&count, field.data, field.size);
    return take(rest, SR_MIN(count, rest->size / row_size) * row_size);
}

static bool unpack(sr_text rest, sr_digest *digest)
{
    memcpy(&digest->totals, take(&rest, sizeof digest->totals).data, sizeof digest->totals);
    sr_text rows;
    bool ok = true;
#define TAKE(type, table)                                                                          \
    rows = take_rows(&rest, sizeof(type));                                                         \
    ok = ok && (digest->table.items = malloc(rows.size + 1));                                      \
    if (ok) {                                                                                      \
        memcpy(digest->table.items, rows.data, rows.size);                                         \
        digest->table.count = digest->table.capacity = rows.size / sizeof(type);                   \
    }
    SR_DIGEST_TABLES(TAKE)
#undef TAKE
    while (ok && rest.size > 0) {
        sr_text string = take_rows(&rest, 1);
        ok = sr_intern(&digest->strings, string.data, string.size) != SR_NONE;
    }
    return ok;
}

sreel_status sr_digest_unpack(sr_text bytes, sr_digest *digest, sreel_error *error)
{
    uint64_t checksum;
    if (bytes.size < sizeof layout + sizeof digest->totals + sizeof checksum ||
        memcmp(bytes.data, &layout, sizeof layout) != 0)
        return sr_fail(error, SREEL_ERR_FORMAT,
                       "a rank's digest was not made by this version of spanreel: install the same "
                       "one on every worker");
    bytes.size -= sizeof checksum;
    memcpy(&checksum, bytes.data + bytes.size, sizeof checksum);
    if (checksum != checksum_of(bytes.data, bytes.size))
        return sr_fail(error, SREEL_ERR_FORMAT, "a rank's digest was damaged on its way");
    take(&bytes, sizeof layout);
    if (unpack(bytes, digest))
        return SREEL_OK;
    sr_digest_release(digest);
    return sr_fail_memory(error);
}
