//! Files are written on a thread of their own, so that a slow disk costs no frame.

use super::notices::Notice;
use crate::fatal;
use anyhow::{Context, Result};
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
    pub fn start() -> Result<Self> {
        let (sender, writes) = mpsc::sync_channel::<Write>(WAITING_MAX);
        let (report, notices) = mpsc::channel();
        let thread = thread::Builder::new().name("file writer".into()).spawn(move || {
            for write in writes {
                // A write that panics must not cost the saves that wait behind it.
                let outcome = fatal::catch_panic(|| Ok(write()?));
                let notice = outcome.unwrap_or_else(|error| Some(Notice::warning(error.to_string())));
                notice.and_then(|notice| report.send(notice).ok());
            }
        });
        Ok(Self { worker: Some((sender, thread.context("cannot start the thread that saves files")?)), notices })
    }

    /// Waits when the queue is full, since a lost save is worse than a late frame.
    pub fn run(&self, write: impl FnOnce() -> Result<Option<Notice>> + Send + 'static) {
        self.worker.as_ref().and_then(|(sender, _)| sender.send(Box::new(write)).ok());
    }

    /// What the finished writes have to tell the player.
    pub fn notices(&self) -> impl Iterator<Item = Notice> {
        self.notices.try_iter()
    }

    /// Waits for the writes that are left. No more can be run after it.
    pub fn finish(&mut self) {
        if let Some((sender, thread)) = self.worker.take() {
            drop(sender);
            thread.join().ok();
        }
    }
}

impl Drop for FileWriter {
    fn drop(&mut self) {
        self.finish();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_write_that_fails_or_panics_is_reported_and_the_next_one_still_runs() {
        let mut writer = FileWriter::start().unwrap();
        writer.run(|| anyhow::bail!("the disk is full"));
        writer.run(|| panic!("a bug"));
        writer.run(|| Ok(Some(Notice::info("Saved".into()))));
        writer.finish();
        let texts = Vec::from_iter(writer.notices().map(|notice| notice.text));
        assert_eq!(texts, ["the disk is full", "an internal error: a bug", "Saved"]);
    }
}
