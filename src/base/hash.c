#include "base/hash.h"

const uint64_t sr_hash_constant = 0x9E3779B97F4A7C15; /* 2^64 over the golden ratio */
