//! Sets the C library's heap up for a process that ends after one compile.

/// Keeps what one pass frees for the next. The C library of GNU would hand large blocks back to the system, and faulting
/// them in again costs a function of 200,000 instructions a twentieth of its time.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[expect(unsafe_code, reason = "the C library has no other way to set this once a process runs")]
pub fn keep_freed_memory() {
    for (option, value) in [(libc::M_MMAP_MAX, 0), (libc::M_TRIM_THRESHOLD, -1)] {
        // SAFETY: `mallopt` takes no pointers and checks its arguments, and no other thread has started yet.
        unsafe { libc::mallopt(option, value) };
    }
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
pub fn keep_freed_memory() {}
