//! What the interface reads and changes in one frame.

use crate::{
    files::WorldFiles,
    play::{
        input::Movement,
        notices::Notices,
        recorder::PerformanceMonitor,
        status::{GameStatus, UiCommand},
        window::Pointer,
    },
    settings::{Bookmarks, Settings},
};
use landfall_world::NearbyObject;

pub struct UiModel<'a> {
    pub status: &'a GameStatus,
    pub recorder: &'a PerformanceMonitor,
    pub files: &'a WorldFiles,
    pub movement: Movement,
    pub pointer: Pointer,
    pub bookmarks: &'a Bookmarks,
    /// Given a text and a count, returns that many of the nearest objects that match.
    pub search: &'a dyn Fn(&str, usize) -> Vec<NearbyObject>,
    pub settings: &'a mut Settings,
    pub notices: &'a mut Notices,
    pub commands: &'a mut Vec<UiCommand>,
}
