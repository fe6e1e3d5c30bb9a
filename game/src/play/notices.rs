//! Short messages to the player. Each goes to the log as well.

use std::{
    collections::VecDeque,
    time::{Duration, Instant},
};

/// More would cover the view.
const SHOWN_MAX: usize = 3;

#[derive(Clone, Debug)]
pub struct Notice {
    pub text: String,
    pub is_warning: bool,
}

impl Notice {
    pub fn info(text: String) -> Self {
        log::info!("{text}");
        Self { text, is_warning: false }
    }

    pub fn warning(text: String) -> Self {
        log::warn!("{text}");
        Self { text, is_warning: true }
    }

    fn lifetime(&self) -> Duration {
        Duration::from_secs(if self.is_warning { 20 } else { 4 })
    }
}

#[derive(Default)]
pub struct Notices {
    /// Oldest first, each with the moment when it was first shown.
    list: VecDeque<(Notice, Option<Instant>)>,
}

impl Notices {
    pub fn push(&mut self, notice: Notice) {
        if self.list.len() == SHOWN_MAX {
            self.list.pop_front();
        }
        self.list.push_back((notice, None));
    }

    /// Those to show now.
    pub fn current(&mut self) -> impl DoubleEndedIterator<Item = &Notice> {
        self.list.retain_mut(|(notice, since)| since.get_or_insert_with(Instant::now).elapsed() < notice.lifetime());
        self.list.iter().map(|(notice, _)| notice)
    }
}

impl Extend<Notice> for Notices {
    fn extend<I: IntoIterator<Item = Notice>>(&mut self, notices: I) {
        notices.into_iter().for_each(|notice| self.push(notice));
    }
}
