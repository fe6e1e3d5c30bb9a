//! Asks the system to prefer other threads to this one. A refusal costs only smoothness, so it is ignored.
#![allow(unsafe_code, reason = "system calls that take no pointers of ours, or only for the call")]

#[cfg(target_os = "linux")]
pub(super) fn lower_this_thread() {
    /// About a tenth of a contested core. Less would starve builds whenever frames fill the machine.
    const NICENESS: libc::c_int = 10;
    // SAFETY: all zeroes is a valid `sched_param`, and it outlives the call. On Linux both calls affect one thread.
    unsafe {
        // A batch thread does not preempt the thread that wakes it.
        libc::pthread_setschedparam(libc::pthread_self(), libc::SCHED_BATCH, &std::mem::zeroed());
        libc::nice(NICENESS);
    }
}

#[cfg(target_vendor = "apple")]
pub(super) fn lower_this_thread() {
    // SAFETY: it takes plain values and affects only this thread.
    unsafe { libc::pthread_set_qos_class_self_np(libc::qos_class_t::QOS_CLASS_UTILITY, 0) };
}

#[cfg(windows)]
pub(super) fn lower_this_thread() {
    const THREAD_PRIORITY_LOWEST: i32 = -2;
    #[link(name = "kernel32")]
    unsafe extern "system" {
        fn GetCurrentThread() -> *mut std::ffi::c_void;
        fn SetThreadPriority(thread: *mut std::ffi::c_void, priority: i32) -> i32;
    }
    // SAFETY: the handle of the current thread is always valid.
    unsafe { SetThreadPriority(GetCurrentThread(), THREAD_PRIORITY_LOWEST) };
}

#[cfg(not(any(target_os = "linux", target_vendor = "apple", windows)))]
pub(super) fn lower_this_thread() {}
