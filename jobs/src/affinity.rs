//! Keeps a pool's workers off the core that the caller is on.
//!
//! When no core is idle, Linux tends to wake a thread on the core of its waker, even if the others run only
//! low-priority work. The caller does not sleep next, so a worker woken there takes turns with it, and the frame is
//! no faster than serial. A background thread there is worse: however low its priority, it is given a whole time
//! slice now and then, in the middle of a frame. The caller itself is never pinned.
#![expect(unsafe_code, reason = "system calls that borrow only for the call")]

use std::sync::{Arc, Mutex};

pub(crate) struct Affinity {
    /// The cores that the workers inherited, unless there are more than a `cpu_set_t` holds.
    allowed: Option<libc::cpu_set_t>,
    workers: Arc<Mutex<Vec<libc::pid_t>>>,
    avoided: Option<usize>,
}

impl Affinity {
    pub(crate) fn new() -> Self {
        // SAFETY: all zeroes is the empty set, and the size is that of the set.
        let allowed = unsafe {
            let mut set: libc::cpu_set_t = std::mem::zeroed();
            (libc::sched_getaffinity(0, size_of_val(&set), &mut set) == 0).then_some(set)
        };
        Self { allowed, workers: Arc::default(), avoided: None }
    }

    /// A function for each worker to call as it starts, which adds it to the threads that are kept off the core.
    pub(crate) fn thread_registration(&self) -> impl Fn() + Clone + Send + use<> {
        let workers = Arc::clone(&self.workers);
        // SAFETY: it has no arguments and cannot fail.
        move || workers.lock().expect("nothing panics under this lock").push(unsafe { libc::gettid() })
    }

    /// Costs a few nanoseconds, unless the caller has changed cores since the last time.
    pub(crate) fn avoid_current_core(&mut self) {
        // SAFETY: it has no arguments.
        let core =
            usize::try_from(unsafe { libc::sched_getcpu() }).ok().filter(|&core| core < libc::CPU_SETSIZE as usize);
        let (Some(core), Some(mut set)) = (core, self.allowed) else { return };
        if self.avoided.replace(core) == Some(core) {
            return;
        }
        // SAFETY: the core is within the set, and the size is that of the set. The system refuses an empty one, which
        // leaves the workers where they are.
        unsafe {
            libc::CPU_CLR(core, &mut set);
            for &worker in self.workers.lock().expect("nothing panics under this lock").iter() {
                libc::sched_setaffinity(worker, size_of_val(&set), &set);
            }
        }
    }
}
