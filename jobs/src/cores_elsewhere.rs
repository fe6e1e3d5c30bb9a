//! Systems other than Linux place the threads by themselves, and let a higher priority preempt a lower one at once.

pub(crate) fn lengthen_time_slice() {}

pub(crate) fn mark_frame_core() {}

pub(crate) struct SystemThread;

impl SystemThread {
    pub(crate) fn current() -> Self {
        Self
    }
}

pub(crate) struct WorkerCores;

impl WorkerCores {
    pub(crate) fn new(_workers: &[SystemThread]) -> Self {
        Self
    }

    pub(crate) fn avoid_current_core(&mut self) {}

    pub(crate) fn lend_to_preempted(&mut self, _is_awake: impl Fn(usize) -> bool) -> bool {
        false
    }
}

pub(crate) struct BackgroundCores;

impl BackgroundCores {
    pub(crate) fn of_current_thread() -> Self {
        Self
    }

    pub(crate) fn run(&mut self, job: impl FnOnce()) {
        job();
    }
}
