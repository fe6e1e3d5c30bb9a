//! The most physical memory that this process has had, as the system counts it.

/// Linux's `getrusage` would also count the program that ran before this one in the process, such as `cargo run`.
#[cfg(target_os = "linux")]
pub(super) fn peak_resident_bytes() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kib = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"))?;
    Some(kib.trim().parse::<u64>().ok()? << 10)
}

#[cfg(all(unix, not(target_os = "linux")))]
#[allow(unsafe_code)]
pub(super) fn peak_resident_bytes() -> Option<u64> {
    // SAFETY: the struct holds only integers, and the call only fills it in.
    let usage = unsafe {
        let mut usage = std::mem::zeroed();
        (libc::getrusage(libc::RUSAGE_SELF, &mut usage) == 0).then_some(usage)
    }?;
    Some(usage.ru_maxrss as u64 * if cfg!(target_vendor = "apple") { 1 } else { 1024 })
}

#[cfg(windows)]
#[allow(unsafe_code)]
pub(super) fn peak_resident_bytes() -> Option<u64> {
    use windows_sys::Win32::System::{
        ProcessStatus::{K32GetProcessMemoryInfo, PROCESS_MEMORY_COUNTERS},
        Threading::GetCurrentProcess,
    };
    let mut counters = PROCESS_MEMORY_COUNTERS::default();
    let size = size_of_val(&counters) as u32;
    // SAFETY: the handle of the current process is always valid, and `counters` has the size that is given.
    let is_filled = unsafe { K32GetProcessMemoryInfo(GetCurrentProcess(), &mut counters, size) } != 0;
    is_filled.then_some(counters.PeakWorkingSetSize as u64)
}
