//! Decides what follows a failure of the graphics device: another try, another adapter, or the end.

use landfall_render::AdapterKey;
use std::time::{Duration, Instant};

/// A driver that has been reset may take some seconds to offer a device again.
const RETRY_INTERVAL: Duration = Duration::from_secs(1);
/// After this many failures in a row, the client gives up.
const FAILURES_MAX: u32 = 10;
/// A session that lasts this long resets the counts of failures.
const STABLE_AFTER: Duration = Duration::from_secs(30);
/// Failures in a row after which the other adapters are preferred. One that has shown the world gets more, since the
/// next is likely to be much slower.
const ADAPTER_FAILURES_MAX: u32 = 2;
const WORKING_ADAPTER_FAILURES_MAX: u32 = 6;

#[derive(Default)]
pub struct Recovery {
    failures: u32,
    /// The adapter of the latest session.
    adapter: Option<AdapterRecord>,
    /// When the present session began. `None` while there is no device.
    started: Option<Instant>,
    /// Adapters to try last, with the latest to have failed at the end.
    avoided: Vec<AdapterKey>,
}

struct AdapterRecord {
    key: AdapterKey,
    failures: u32,
    has_shown_world: bool,
}

impl Recovery {
    pub fn avoided(&self) -> &[AdapterKey] {
        &self.avoided
    }

    pub fn session_started(&mut self, key: AdapterKey) {
        self.adapter.take_if(|adapter| adapter.key != key);
        self.adapter.get_or_insert(AdapterRecord { key, failures: 0, has_shown_world: false });
        self.started = Some(Instant::now());
    }

    pub fn world_shown(&mut self) {
        self.adapter.iter_mut().for_each(|adapter| adapter.has_shown_world = true);
    }

    /// Counts the failure of a session, or of starting one. Returns how long to wait before the next try, or `None` to
    /// give up.
    pub fn failed(&mut self) -> Option<Duration> {
        let lasted = self.started.take().map(|started| started.elapsed());
        let count = |failures: u32| if lasted >= Some(STABLE_AFTER) { 1 } else { failures + 1 };
        self.failures = count(self.failures);
        if let Some(adapter) = self.adapter.as_mut().filter(|_| lasted.is_some()) {
            adapter.failures = count(adapter.failures);
            let failures_max =
                if adapter.has_shown_world { WORKING_ADAPTER_FAILURES_MAX } else { ADAPTER_FAILURES_MAX };
            if adapter.failures >= failures_max {
                self.avoided.retain(|key| *key != adapter.key);
                self.avoided.push(adapter.key.clone());
            }
        }
        (self.failures <= FAILURES_MAX).then_some(if self.failures == 1 { Duration::ZERO } else { RETRY_INTERVAL })
    }
}
