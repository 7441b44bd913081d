#include "base/hash.h"

#include <sys/mman.h>
#define XXH_STATIC_LINKING_ONLY
#include <xxhash.h>

#include "base/text.h"

static char *hash_as_text(XXH128_hash_t hash)
{
    XXH128_canonical_t canonical;
    XXH128_canonicalFromHash(&canonical, hash);
    return hex_encode((struct bytes){canonical.digest, sizeof canonical.digest});
}

char *content_hash(struct bytes bytes)
{
    return hash_as_text(XXH3_128bits(bytes.data, bytes.size));
}

char *content_hash_of_mapping(struct bytes mapping)
{
    XXH3_state_t state = {};
    XXH3_128bits_reset(&state);
    for (size_t at = 0; at < mapping.size; at += MIB) {
        size_t size = MIN(mapping.size - at, MIB);
        XXH3_128bits_update(&state, mapping.data + at, size);
        madvise((void *)(mapping.data + at), size, MADV_DONTNEED);
    }
    return hash_as_text(XXH3_128bits_digest(&state));
}
