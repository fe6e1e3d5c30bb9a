//! A plugin that counts what it is told, and misbehaves on request.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::time::Duration;

use landfall_world::{Plugin, Snapshot};

#[derive(Clone, Copy)]
pub enum PluginFault {
    None,
    /// In the call with this number.
    Panics(u64),
    /// In every call from this one on, until it has been slow a few dozen times.
    Slow(u64),
}

#[derive(Clone)]
pub struct CountingPlugin {
    plugin_fault: PluginFault,
    counts: Arc<[AtomicU64; 2]>,
}

impl CountingPlugin {
    pub fn new(plugin_fault: PluginFault) -> Self {
        Self { plugin_fault, counts: Arc::default() }
    }

    /// Spawns and removals.
    pub fn counts(&self) -> [u64; 2] {
        [0, 1].map(|side| self.counts[side].load(SeqCst))
    }

    fn count(&self, side: usize) {
        self.counts[side].fetch_add(1, SeqCst);
        let call = self.counts().iter().sum();
        match self.plugin_fault {
            // Unlike `panic!`, this prints nothing.
            PluginFault::Panics(fatal) if call == fatal => std::panic::resume_unwind(Box::new("on purpose")),
            PluginFault::Slow(first) if (first..first + 40).contains(&call) => {
                std::thread::sleep(Duration::from_millis(2))
            }
            _ => {}
        }
    }
}

impl Plugin for CountingPlugin {
    fn name(&self) -> &str {
        "tally"
    }

    fn spawned(&mut self, _: &Snapshot) {
        self.count(0);
    }

    fn removed(&mut self, _: &Snapshot) {
        self.count(1);
    }
}
