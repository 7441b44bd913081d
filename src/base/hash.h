/* Names contents by their hash. */
#pragma once

#include "base/common.h"

/* XXH128, in hexadecimal. */
char *content_hash(struct bytes bytes);
/* The same of a mapped file, whose pages it lets go of as it reads, with any changes to them. */
char *content_hash_of_mapping(struct bytes mapping);
