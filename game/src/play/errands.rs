//! Files are written on a thread of their own, so that a slow disk costs no frame.

use super::notices::Notice;
use anyhow::Result;
use std::{
    sync::mpsc,
    thread::{self, JoinHandle},
};

/// Enough for a burst of screenshots, each of which holds its pixels while it waits.
const WAITING_MAX: usize = 16;

type Errand = Box<dyn FnOnce() -> Result<Option<Notice>> + Send>;

/// Errands run in order. Dropping this waits for those that are left.
pub struct Errands {
    worker: Option<(mpsc::SyncSender<Errand>, JoinHandle<()>)>,
    notices: mpsc::Receiver<Notice>,
}

impl Errands {
    pub fn start() -> Self {
        let (sender, errands) = mpsc::sync_channel::<Errand>(WAITING_MAX);
        let (report, notices) = mpsc::channel();
        let thread = thread::spawn(move || {
            for errand in errands {
                let notice = errand().unwrap_or_else(|error| Some(Notice::warning(format!("{error:#}"))));
                notice.and_then(|notice| report.send(notice).ok());
            }
        });
        Self { worker: Some((sender, thread)), notices }
    }

    /// Waits when the queue is full, since a lost save is worse than a late frame.
    pub fn run(&self, errand: impl FnOnce() -> Result<Option<Notice>> + Send + 'static) {
        self.worker.as_ref().and_then(|(sender, _)| sender.send(Box::new(errand)).ok());
    }

    pub fn notices(&self) -> impl Iterator<Item = Notice> {
        self.notices.try_iter()
    }
}

impl Drop for Errands {
    fn drop(&mut self) {
        if let Some((sender, thread)) = self.worker.take() {
            drop(sender);
            thread.join().ok();
        }
    }
}
