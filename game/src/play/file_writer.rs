//! Files are written on a thread of their own, so that a slow disk costs no frame.

use super::notices::Notice;
use anyhow::Result;
use std::{
    sync::mpsc,
    thread::{self, JoinHandle},
};

/// Enough for a burst of screenshots, each of which holds its pixels while it waits.
const WAITING_MAX: usize = 16;

type Write = Box<dyn FnOnce() -> Result<Option<Notice>> + Send>;

/// Runs writes in the order given. Dropping it waits for those that are left.
pub struct FileWriter {
    worker: Option<(mpsc::SyncSender<Write>, JoinHandle<()>)>,
    notices: mpsc::Receiver<Notice>,
}

impl FileWriter {
    pub fn start() -> Self {
        let (sender, writes) = mpsc::sync_channel::<Write>(WAITING_MAX);
        let (report, notices) = mpsc::channel();
        let thread = thread::spawn(move || {
            for write in writes {
                let notice = write().unwrap_or_else(|error| Some(Notice::warning(format!("{error:#}"))));
                notice.and_then(|notice| report.send(notice).ok());
            }
        });
        Self { worker: Some((sender, thread)), notices }
    }

    /// Waits when the queue is full, since a lost save is worse than a late frame.
    pub fn run(&self, write: impl FnOnce() -> Result<Option<Notice>> + Send + 'static) {
        self.worker.as_ref().and_then(|(sender, _)| sender.send(Box::new(write)).ok());
    }

    /// What the finished writes have to tell the player.
    pub fn notices(&self) -> impl Iterator<Item = Notice> {
        self.notices.try_iter()
    }
}

impl Drop for FileWriter {
    fn drop(&mut self) {
        if let Some((sender, thread)) = self.worker.take() {
            drop(sender);
            thread.join().ok();
        }
    }
}
