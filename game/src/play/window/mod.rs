//! The window itself: its size, its pointer and the clipboard.

mod clipboard;
mod system;

use crate::settings::{Button, Graphics};
use anyhow::{Context, Result};
use clipboard::Clipboard;
use glam::{UVec2, Vec2};
use landfall_profiles::limits::PIXELS_PER_SIDE_MAX;
use std::sync::Arc;
use system::WindowSystem;
use winit::{
    dpi::{LogicalSize, PhysicalPosition, PhysicalSize},
    event_loop::ActiveEventLoop,
    keyboard::KeyCode,
    window::{CursorGrabMode, Fullscreen, Window},
};

/// A smaller size is not saved, so that the next window is large enough to use.
const REMEMBERED_SIDE_MIN: u32 = 200;
/// The share of a screen's side that leaves room for the title bar and the desktop's panels.
const SCREEN_SHARE: f64 = 0.85;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pointer {
    Free,
    /// It turns the view for as long as the right button is down.
    Dragging,
    /// It turns the view until the player frees it with a key.
    Captured,
}

pub struct MainWindow {
    window: Arc<Window>,
    system: WindowSystem,
    pub clipboard: Clipboard,
    pointer: Pointer,
    /// Where the pointer was last seen free.
    position: PhysicalPosition<f64>,
    /// As the latest event gave it. Asking for the size takes a round trip to an X server.
    last_size: UVec2,
    pub is_occluded: bool,
    pub is_focused: bool,
}

impl MainWindow {
    pub fn open(event_loop: &ActiveEventLoop, graphics: &Graphics) -> Result<Self> {
        let screen = event_loop.primary_monitor().or_else(|| event_loop.available_monitors().next());
        let screen = screen.map(|screen| screen.size().to_logical::<u32>(screen.scale_factor()).into());
        let [width, height] = screen.map_or(graphics.window, |screen| fitted(graphics.window, screen));
        let attributes =
            Window::default_attributes().with_title("Landfall").with_inner_size(LogicalSize::new(width, height));
        let window = event_loop.create_window(attributes.with_fullscreen(fullscreen(graphics.fullscreen)));
        let window = Arc::new(window.context("the window cannot be opened")?);
        Ok(Self {
            system: WindowSystem::connect(&window),
            clipboard: Clipboard::open(&window),
            last_size: UVec2::from_array(window.inner_size().into()),
            window,
            pointer: Pointer::Free,
            position: PhysicalPosition::default(),
            is_occluded: false,
            is_focused: true,
        })
    }

    pub fn raw(&self) -> &Arc<Window> {
        &self.window
    }

    /// In pixels.
    pub fn size(&self) -> UVec2 {
        UVec2::from_array(self.window.inner_size().into())
    }

    pub fn last_size(&self) -> UVec2 {
        self.last_size
    }

    /// Notes in `graphics` how to open next time. The size is not kept while it is the screen's, or out of range.
    pub fn resized(&mut self, size: PhysicalSize<u32>, graphics: &mut Graphics) {
        self.last_size = UVec2::from_array(size.into());
        graphics.fullscreen = self.is_fullscreen();
        let size: [u32; 2] = self.window.inner_size().to_logical::<u32>(self.window.scale_factor()).into();
        let is_in_range = size.iter().all(|side| (REMEMBERED_SIDE_MIN..=PIXELS_PER_SIDE_MAX).contains(side));
        if is_in_range && !graphics.fullscreen && !self.window.is_maximized() {
            graphics.window = size;
        }
    }

    pub fn is_hidden(&self) -> bool {
        self.is_occluded || self.size().min_element() == 0 || self.window.is_minimized() == Some(true)
    }

    /// Whoever has made it so: the client, or the desktop.
    pub fn is_fullscreen(&self) -> bool {
        self.system.is_fullscreen().unwrap_or_else(|| self.window.fullscreen().is_some())
    }

    pub fn set_fullscreen(&self, is_fullscreen: bool) {
        // winit ignores a request for what it believes to be so already.
        if self.window.fullscreen().is_some() == is_fullscreen && self.is_fullscreen() != is_fullscreen {
            self.window.set_fullscreen(fullscreen(!is_fullscreen));
        }
        self.window.set_fullscreen(fullscreen(is_fullscreen));
    }

    /// What the keys that can be bound type in the present layout, if the system says.
    pub fn key_characters(&self) -> Vec<(KeyCode, char)> {
        self.system.characters(Button::keys()).unwrap_or_default()
    }

    pub fn pointer(&self) -> Pointer {
        self.pointer
    }

    /// A window system that refuses the grab still reports motion, so looking works within the window.
    ///
    /// The pointer of a device that `is_absolute` cannot be held still, and is only kept inside.
    pub fn grab_pointer(&mut self, pointer: Pointer, is_absolute: bool) {
        let window = &self.window;
        // A key may grab it while it is outside, where Windows would lock it, and its clicks would go to another window.
        if pointer == Pointer::Captured && !is_absolute {
            window.set_cursor_position(PhysicalPosition::<u32>::from((self.size() / 2).to_array())).ok();
        }
        if is_absolute || window.set_cursor_grab(CursorGrabMode::Locked).is_err() {
            window.set_cursor_grab(CursorGrabMode::Confined).ok();
        }
        // On Windows, winit holds a pointer still if it is both confined and hidden.
        window.set_cursor_visible(is_absolute && cfg!(windows));
        self.pointer = pointer;
    }

    pub fn free_pointer(&mut self) {
        if std::mem::replace(&mut self.pointer, Pointer::Free) != Pointer::Free {
            self.window.set_cursor_position(self.position).ok();
            self.window.set_cursor_grab(CursorGrabMode::None).ok();
            self.window.set_cursor_visible(true);
        }
    }

    pub fn pointer_moved(&mut self, position: PhysicalPosition<f64>) {
        if self.pointer == Pointer::Free {
            self.position = position;
        }
    }

    /// In pixels from the top left.
    pub fn position(&self) -> Vec2 {
        Vec2::from_array(self.position.into())
    }

    /// The point that a click aims at, from -1 to 1 rightwards and upwards. With a grabbed pointer it is the middle.
    pub fn aim(&self) -> Vec2 {
        let fraction = self.position() / self.size().max(UVec2::ONE).as_vec2();
        if self.pointer == Pointer::Free { (fraction * 2.0 - 1.0) * Vec2::new(1.0, -1.0) } else { Vec2::ZERO }
    }
}

fn fullscreen(is_fullscreen: bool) -> Option<Fullscreen> {
    is_fullscreen.then_some(Fullscreen::Borderless(None))
}

/// The size to open at, given the one that was saved. A size that the player chose stays if it fits at all.
fn fitted(wanted: [u32; 2], screen: [u32; 2]) -> [u32; 2] {
    let (size, screen) = (UVec2::from(wanted), UVec2::from(screen));
    if screen.min_element() == 0 || wanted != Graphics::default().window && size.cmple(screen).all() {
        return wanted;
    }
    size.min((screen.as_dvec2() * SCREEN_SHARE).ceil().as_uvec2()).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_window_opens_within_the_screen() {
        let first = Graphics::default().window;
        assert_eq!(fitted(first, [1920, 1080]), first);
        assert_eq!(fitted(first, [1280, 720]), [1088, 612], "1080p at 150%");
        assert_eq!(fitted([1900, 1000], [1920, 1080]), [1900, 1000]);
        assert_eq!(fitted([2500, 700], [1000, 1000]), [850, 700]);
    }
}
