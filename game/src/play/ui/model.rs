//! What the interface reads and changes in one frame.

use crate::{
    files::WorldFiles,
    play::{
        game::Mode,
        input::{Gamepads, Input, KeyboardLayout},
        notices::Notices,
        performance_monitor::PerformanceMonitor,
        status::{GameStatus, NameLabel, UiCommand},
        window::Pointer,
    },
    settings::{Action, Bookmarks, History, Settings},
};
use landfall_host::Connection;
use landfall_world::NearbyObject;
use std::sync::Arc;

pub struct UiModel<'a> {
    pub status: &'a GameStatus,
    /// The nearest first.
    pub names: &'a [NameLabel],
    pub monitor: &'a PerformanceMonitor,
    pub files: &'a WorldFiles,
    pub mode: &'a Mode,
    pub history: &'a History,
    /// For the vitals and the chat.
    pub connection: &'a Connection,
    pub input: &'a Input,
    pub layout: &'a KeyboardLayout,
    pub gamepads: &'a Gamepads,
    pub pointer: Pointer,
    /// Replaced whenever they change.
    pub bookmarks: &'a Arc<Bookmarks>,
    /// Given a text and a count, returns that many of the nearest objects that match.
    pub search: &'a dyn Fn(&str, usize) -> Vec<NearbyObject>,
    pub settings: &'a mut Settings,
    pub notices: &'a mut Notices,
    pub commands: &'a mut Vec<UiCommand>,
}

impl UiModel<'_> {
    /// What to press for `action`, as it is marked on the keyboard.
    pub fn key(&self, action: Action) -> String {
        self.layout.label(&self.settings.keys, action)
    }

    pub fn allows(&self, action: Action) -> bool {
        self.mode.is_offline() || !action.is_offline_only()
    }

    pub fn label(&self, action: Action) -> &'static str {
        match action {
            Action::LogIn if self.mode.is_offline() => "Log in",
            Action::LogIn => "Log off",
            _ => action.label(),
        }
    }
}
