//! How the workers and the background threads share the cores, on Linux. The caller itself is never pinned.
//!
//! When no core is idle, Linux tends to wake a thread on the core of its waker, even if the others run only
//! low-priority work. The caller does not sleep next, so a worker woken there takes turns with it, and the frame is
//! no faster than serial. A background thread there is worse: however low its priority, it is given a whole time
//! slice now and then, in the middle of a frame. So both are kept off the caller's core, except when they get no time
//! on the others.
#![expect(unsafe_code, reason = "system calls that borrow only for the call")]

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use crate::clock::nanoseconds;

/// The core on which the last frame began, or `usize::MAX` before the first.
static FRAME_CORE: AtomicUsize = AtomicUsize::new(usize::MAX);

/// A background thread judges its share of a core over this much time in jobs: several time slices.
const SHARE_WINDOW: Duration = Duration::from_millis(20);

/// How long a starved background thread may use the caller's core, before it tries to do without again.
const STARVED_TIME: Duration = Duration::from_secs(2);

/// Longer than a worker is busy in most frames. It is no longer than that because a background thread gets the same: a
/// worker that wakes during that thread's slice may miss a frame, which the caller then runs without it.
const TIME_SLICE: Duration = Duration::from_millis(4);

/// Asks for [`TIME_SLICE`] for the calling thread. Kernels before 6.12 ignore it.
///
/// The default is as short as 1.4 ms. A worker that is busy for longer loses its core to a waiting background thread, in
/// the middle of a job. Both must ask, since the shortest slice on a core decides when its threads are switched.
pub(crate) fn lengthen_time_slice() {
    // SAFETY: all zeroes is a valid `sched_attr`, and the size is its own. Thread 0 is the calling one.
    unsafe {
        let mut attributes: libc::sched_attr = std::mem::zeroed();
        let is_known = libc::syscall(libc::SYS_sched_getattr, 0, &raw mut attributes, size_of_val(&attributes), 0) == 0;
        if is_known && matches!(attributes.sched_policy.cast_signed(), libc::SCHED_OTHER | libc::SCHED_BATCH) {
            attributes.sched_runtime = attributes.sched_runtime.max(nanoseconds(TIME_SLICE));
            libc::syscall(libc::SYS_sched_setattr, 0, &raw const attributes, 0);
        }
    }
}

fn current_core() -> Option<usize> {
    // SAFETY: it has no arguments.
    usize::try_from(unsafe { libc::sched_getcpu() }).ok()
}

/// Tells the background threads to keep off the calling thread's core. It costs a few nanoseconds.
pub(crate) fn mark_frame_core() {
    FRAME_CORE.store(current_core().unwrap_or(usize::MAX), Relaxed);
}

/// The cores that the calling thread may use, unless there are more than a `cpu_set_t` holds.
fn allowed_cores() -> Option<libc::cpu_set_t> {
    // SAFETY: all zeroes is the empty set, and the size is that of the set.
    unsafe {
        let mut set: libc::cpu_set_t = std::mem::zeroed();
        (libc::sched_getaffinity(0, size_of_val(&set), &mut set) == 0).then_some(set)
    }
}

/// A part of the allowed cores.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Cores {
    All,
    AllBut(usize),
    Only(usize),
}

/// A thread as the system names it.
#[derive(Clone, Copy)]
pub(crate) struct SystemThread {
    id: libc::pid_t,
    cpu_clock: libc::clockid_t,
}

impl SystemThread {
    pub(crate) fn current() -> Self {
        let mut cpu_clock = 0;
        // SAFETY: the calling thread is alive, so neither call can fail.
        unsafe {
            libc::pthread_getcpuclockid(libc::pthread_self(), &mut cpu_clock);
            Self { id: libc::gettid(), cpu_clock }
        }
    }

    /// How long it has run, to the nanosecond even while it is running.
    fn cpu_time(self) -> Duration {
        // SAFETY: all zeroes is a valid time, which a failure leaves in place.
        let time = unsafe {
            let mut time: libc::timespec = std::mem::zeroed();
            libc::clock_gettime(self.cpu_clock, &mut time);
            time
        };
        Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
    }

    fn is_running(self) -> bool {
        let before = self.cpu_time();
        self.cpu_time() > before
    }

    /// The system refuses an empty set, which leaves the thread where it is.
    fn confine(self, mut set: libc::cpu_set_t, cores: Cores) {
        let size = libc::CPU_SETSIZE as usize;
        // SAFETY: the core is within the set, and the size is that of the set.
        unsafe {
            match cores {
                Cores::AllBut(core) if core < size => libc::CPU_CLR(core, &mut set),
                Cores::Only(core) if core < size => {
                    libc::CPU_ZERO(&mut set);
                    libc::CPU_SET(core, &mut set);
                }
                _ => {}
            }
            libc::sched_setaffinity(self.id, size_of_val(&set), &set);
        }
    }
}

/// Places the workers. Only the caller uses it.
pub(crate) struct WorkerCores {
    allowed: Option<libc::cpu_set_t>,
    /// Each worker and where it may run now, from number 1.
    workers: Vec<(SystemThread, Cores)>,
}

impl WorkerCores {
    pub(crate) fn new(workers: &[SystemThread]) -> Self {
        Self { allowed: allowed_cores(), workers: workers.iter().map(|&worker| (worker, Cores::All)).collect() }
    }

    /// Keeps the workers off the caller's core. It makes no system call unless the caller has moved or lent its core.
    pub(crate) fn avoid_current_core(&mut self) {
        let (Some(core), Some(allowed)) = (current_core(), self.allowed) else { return };
        for (worker, cores) in self.workers.iter_mut().filter(|(_, cores)| *cores != Cores::AllBut(core)) {
            *cores = Cores::AllBut(core);
            worker.confine(allowed, *cores);
        }
    }

    /// Moves the workers that are awake but not running to the caller's core, for the caller is about to park.
    /// True if there were any.
    pub(crate) fn lend_to_preempted(&mut self, is_awake: impl Fn(usize) -> bool) -> bool {
        let (Some(core), Some(allowed)) = (current_core(), self.allowed) else { return false };
        let mut lent = false;
        for ((worker, cores), number) in self.workers.iter_mut().zip(1..) {
            if is_awake(number) && !worker.is_running() {
                (*cores, lent) = (Cores::Only(core), true);
                worker.confine(allowed, *cores);
            }
        }
        lent
    }
}

/// Places one background thread. Only that thread uses it, so it costs the frame nothing.
pub(crate) struct BackgroundCores {
    thread: SystemThread,
    allowed: Option<libc::cpu_set_t>,
    cores: Cores,
    /// Time in jobs since its share was last judged, and the part of that in which it ran.
    wall_time: Duration,
    cpu_time: Duration,
    starved_at: Option<Instant>,
}

impl BackgroundCores {
    pub(crate) fn of_current_thread() -> Self {
        Self {
            thread: SystemThread::current(),
            allowed: allowed_cores(),
            cores: Cores::All,
            wall_time: Duration::ZERO,
            cpu_time: Duration::ZERO,
            starved_at: None,
        }
    }

    /// Runs `job` off the frame's core. If other programs have lately left this thread less than a quarter of a core
    /// there, it may use every core, and so the time between frames.
    pub(crate) fn run(&mut self, job: impl FnOnce()) {
        let is_starved = self.starved_at.is_some_and(|since| since.elapsed() < STARVED_TIME);
        let wanted = if is_starved { Cores::All } else { Cores::AllBut(FRAME_CORE.load(Relaxed)) };
        if let Some(allowed) = self.allowed.filter(|_| std::mem::replace(&mut self.cores, wanted) != wanted) {
            self.thread.confine(allowed, wanted);
        }
        let (start, cpu_start) = (Instant::now(), self.thread.cpu_time());
        job();
        self.cpu_time += self.thread.cpu_time() - cpu_start;
        self.wall_time += start.elapsed();
        if self.wall_time < SHARE_WINDOW {
            return;
        }
        let (cpu_time, wall_time) = (std::mem::take(&mut self.cpu_time), std::mem::take(&mut self.wall_time));
        if cpu_time < wall_time / 4 {
            self.starved_at = Some(Instant::now());
        }
    }
}
