#include "viewer/gzip.h"

#include <libdeflate.h>

#define COMPRESSION_LEVEL 4

struct bytes gzip(struct buffer *out, struct bytes plain)
{
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(COMPRESSION_LEVEL);
    if (!compressor)
        abort();
    vector_reserve(out, libdeflate_gzip_compress_bound(compressor, plain.size));
    out->count =
        libdeflate_gzip_compress(compressor, plain.data, plain.size, out->items, out->capacity);
    libdeflate_free_compressor(compressor);
    return buffer_bytes(out);
}
