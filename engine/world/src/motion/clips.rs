//! The clips that are waiting to be played, and the short cuts through them.

use arrayvec::ArrayVec;
use landfall_archive::{ArchivedMotionTable, MotionEntry};
use landfall_space::MotionCommand;

/// Several commands' worth. When the queue is full, the link that is playing is cut short.
const LINKS_MAX: usize = 24;
/// When this list is full its oldest request is forgotten, which only loses a short cut.
const REQUESTS_MAX: usize = 16;
/// A link of fewer poses a second than this is skipped, since everything after it would wait.
const LINK_RATE_MIN: f32 = 0.1;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct QueuedClip {
    /// A row of the table's clips.
    pub clip: u32,
    /// Poses a second.
    pub rate: f32,
}

/// A command that has been performed, and how many of its links are still to end.
#[derive(Clone, Copy, Debug)]
struct Request {
    command: MotionCommand,
    links: u32,
}

/// Clips that play once each, and then one that loops. The first is playing.
#[derive(Clone, Debug, Default)]
pub(super) struct ClipQueue {
    links: ArrayVec<QueuedClip, LINKS_MAX>,
    /// `None` if the cycle's animations are missing.
    looping: Option<QueuedClip>,
    /// Oldest first.
    requests: ArrayVec<Request, REQUESTS_MAX>,
    is_front_changed: bool,
}

impl ClipQueue {
    pub fn iter(&self) -> impl Iterator<Item = QueuedClip> {
        self.links.iter().copied().chain(self.looping)
    }

    pub fn has_links(&self) -> bool {
        !self.links.is_empty()
    }

    /// Whether another clip has come to the front since the last call.
    pub fn take_front_changed(&mut self) -> bool {
        std::mem::take(&mut self.is_front_changed)
    }

    /// Removes the loop. If it was playing, whatever is queued next starts at once.
    pub fn remove_loop(&mut self) {
        self.looping = None;
        self.is_front_changed |= self.links.is_empty();
    }

    /// Queues a link, if there is one, and returns how many clips that added.
    pub fn push_link(&mut self, table: &ArchivedMotionTable, link: Option<&MotionEntry>, speed: f32) -> u32 {
        link.map_or(0, |link| self.push_all(clips_at(table, link, speed)))
    }

    /// Queues a cycle, of which only the last clip loops. Returns how many others that added.
    pub fn push_cycle(&mut self, table: &ArchivedMotionTable, cycle: &MotionEntry, speed: f32) -> u32 {
        let mut clips = clips_at(table, cycle, speed);
        self.looping = clips.next_back();
        self.push_all(clips)
    }

    /// Changes the speed of the cycle that is queued, without restarting it.
    pub fn set_loop_speed(&mut self, table: &ArchivedMotionTable, speed: f32) {
        if let Some(looping) = &mut self.looping {
            looping.rate = table.clips[looping.clip as usize].rate * speed;
        }
    }

    fn push_all(&mut self, clips: impl Iterator<Item = QueuedClip>) -> u32 {
        let mut count = 0;
        for clip in clips.filter(|clip| clip.rate.abs() >= LINK_RATE_MIN) {
            if self.links.is_full() {
                self.end_link();
            }
            self.links.push(clip);
            count += 1;
        }
        count
    }

    /// Removes the link that is playing.
    pub fn end_link(&mut self) {
        self.links.remove(0);
        self.is_front_changed = true;
        if let Some(oldest) = self.requests.first_mut() {
            oldest.links -= 1;
        }
        self.drop_spent_requests();
    }

    pub fn discard_links(&mut self) {
        self.remove_last_links(LINKS_MAX);
        self.requests.clear();
    }

    fn remove_last_links(&mut self, count: usize) {
        self.is_front_changed |= self.has_links() && count >= self.links.len();
        self.links.truncate(self.links.len().saturating_sub(count));
    }

    /// Records a command that has just queued so many `links`. If the same command is still on its way, the detour since
    /// then is cancelled. Without that, tapping a key would pile up links, and the body would fall ever further behind.
    pub fn add_request(&mut self, command: MotionCommand, mut links: u32) {
        if links > 0
            && let Some(earlier) = self.short_cut_to(command)
        {
            let later = self.requests[earlier + 1..].iter_mut().map(|request| std::mem::take(&mut request.links));
            let detour = later.sum::<u32>() + std::mem::take(&mut links);
            self.remove_last_links(detour as usize);
        }
        // A request without links matters only as the latest for its stance.
        self.requests.retain(|old| old.links > 0 || (old.command.is_stance() && old.command != command));
        if self.requests.is_full() {
            self.requests.remove(0);
        }
        self.requests.push(Request { command, links });
        self.drop_spent_requests();
    }

    /// The latest request for the same state or stance, unless something that must be seen lies in between.
    fn short_cut_to(&self, command: MotionCommand) -> Option<usize> {
        let is_plain_state = |command: MotionCommand| {
            command.is_state() && !command.is_stance() && !command.is_modifier() && !command.is_action()
        };
        let may_cancel = match command {
            _ if is_plain_state(command) => is_plain_state,
            _ if command.is_stance() => MotionCommand::is_stance,
            _ => return None,
        };
        let is_match = |request: &Request| request.command == command && (request.links > 0 || command.is_stance());
        let ends_search = |request: &Request| is_match(request) || (request.links > 0 && !may_cancel(request.command));
        self.requests.iter().rposition(ends_search).filter(|&row| is_match(&self.requests[row]))
    }

    /// Keeps it true that the oldest request has links.
    fn drop_spent_requests(&mut self) {
        let spent = self.requests.iter().take_while(|request| request.links == 0).count();
        self.requests.drain(..spent);
    }
}

fn clips_at(
    table: &ArchivedMotionTable,
    entry: &MotionEntry,
    speed: f32,
) -> impl DoubleEndedIterator<Item = QueuedClip> {
    entry.clips.range().map(move |row| QueuedClip { clip: row as u32, rate: table.clips[row].rate * speed })
}
