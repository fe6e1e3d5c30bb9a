//! What the system says of this machine and of this process.

use serde::{Deserialize, Serialize};
use std::{env::consts, fmt, thread};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Machine {
    /// With the architecture, as in `linux x86_64`.
    pub os: String,
    pub cpu: String,
    /// Those that this process may use.
    pub cores: usize,
}

impl Machine {
    pub fn this() -> Self {
        Self {
            os: format!("{} {}", consts::OS, consts::ARCH),
            cpu: cpu_name().unwrap_or_else(|| "an unknown processor".to_owned()),
            cores: thread::available_parallelism().map_or(1, usize::from),
        }
    }
}

impl fmt::Display for Machine {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}, {} cores of {}", self.os, self.cores, self.cpu)
    }
}

#[cfg(not(any(windows, target_vendor = "apple")))]
fn cpu_name() -> Option<String> {
    let info = std::fs::read_to_string("/proc/cpuinfo").ok()?;
    info.lines().find_map(|line| Some(line.strip_prefix("model name")?.split_once(':')?.1.trim().to_owned()))
}

#[cfg(target_vendor = "apple")]
fn cpu_name() -> Option<String> {
    let output =
        std::process::Command::new("/usr/sbin/sysctl").args(["-n", "machdep.cpu.brand_string"]).output().ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

#[cfg(windows)]
fn cpu_name() -> Option<String> {
    std::env::var("PROCESSOR_IDENTIFIER").ok()
}

/// The most physical memory that this process has had. `None` if the system does not say.
// Linux's `getrusage` would also count the program that ran before this one in the process, such as `cargo run`.
#[cfg(target_os = "linux")]
pub fn peak_resident_bytes() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kib = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"))?;
    Some(kib.trim().parse::<u64>().ok()? << 10)
}

/// The most physical memory that this process has had. `None` if the system does not say.
#[cfg(all(unix, not(target_os = "linux")))]
#[allow(unsafe_code)]
pub fn peak_resident_bytes() -> Option<u64> {
    // SAFETY: the struct holds only integers, and the call only fills it in.
    let usage = unsafe {
        let mut usage = std::mem::zeroed();
        (libc::getrusage(libc::RUSAGE_SELF, &mut usage) == 0).then_some(usage)
    }?;
    Some(usage.ru_maxrss as u64 * if cfg!(target_vendor = "apple") { 1 } else { 1024 })
}

/// The most physical memory that this process has had. `None` if the system does not say.
#[cfg(windows)]
#[allow(unsafe_code)]
pub fn peak_resident_bytes() -> Option<u64> {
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
