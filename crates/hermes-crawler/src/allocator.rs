//! Settings for glibc's allocator.
//!
//! By default glibc gives each thread an arena, and raises its trim threshold after a large allocation. Every arena then
//! keeps its peak size, so a few large pages would increase the server's memory use permanently.

use std::ffi::c_int;

// From <malloc.h>.
const M_TRIM_THRESHOLD: c_int = -1;
const M_MMAP_THRESHOLD: c_int = -3;
const M_ARENA_MAX: c_int = -8;

#[expect(unsafe_code, reason = "the standard library does not offer it")]
// SAFETY: this is the function's signature in glibc, and any arguments are safe.
unsafe extern "C" {
    safe fn mallopt(parameter: c_int, value: c_int) -> c_int;
}

/// Limits the arenas and fixes the thresholds, so that freed memory returns to the system. Call this before any thread
/// starts.
pub fn configure() {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    mallopt(M_ARENA_MAX, cores.clamp(2, 64) as c_int);
    mallopt(M_MMAP_THRESHOLD, 1 << 20);
    mallopt(M_TRIM_THRESHOLD, 2 << 20);
}
