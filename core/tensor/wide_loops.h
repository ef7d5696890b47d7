#pragma once

// For a function whose vectorised loops are worth a second copy, which the loader picks on a processor with AVX2. The
// loader does so before the thread sanitizer has started.
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define WIDE_LOOPS [[gnu::target_clones("avx2", "default")]]
#else
#define WIDE_LOOPS
#endif
