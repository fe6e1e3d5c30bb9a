//! The window itself: its size, its pointer and the clipboard.

use crate::settings::Graphics;
use anyhow::{Context, Result};
use glam::{UVec2, Vec2};
use landfall_profiles::limits::PIXELS_PER_SIDE_MAX;
use std::{panic, sync::Arc};
use winit::{
    dpi::{LogicalSize, PhysicalPosition},
    event_loop::ActiveEventLoop,
    window::{CursorGrabMode, Fullscreen, Window},
};

/// A smaller size is not saved, so that the next window is large enough to use.
const REMEMBERED_SIDE_MIN: u32 = 200;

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
    clipboard: Option<arboard::Clipboard>,
    pointer: Pointer,
    /// Where the pointer was last seen free.
    position: PhysicalPosition<f64>,
    pub is_occluded: bool,
}

impl MainWindow {
    pub fn open(event_loop: &ActiveEventLoop, graphics: &Graphics) -> Result<Self> {
        let [width, height] = graphics.window;
        let attributes =
            Window::default_attributes().with_title("Landfall").with_inner_size(LogicalSize::new(width, height));
        let window = event_loop.create_window(attributes.with_fullscreen(fullscreen(graphics.fullscreen)));
        Ok(Self {
            window: Arc::new(window.context("the window cannot be opened")?),
            // arboard panics if it cannot start its thread.
            clipboard: panic::catch_unwind(arboard::Clipboard::new).ok().and_then(Result::ok),
            pointer: Pointer::Free,
            position: PhysicalPosition::default(),
            is_occluded: false,
        })
    }

    pub fn raw(&self) -> &Arc<Window> {
        &self.window
    }

    /// In pixels.
    pub fn size(&self) -> UVec2 {
        UVec2::from_array(self.window.inner_size().into())
    }

    /// The size to open at next time. `None` while the window is fullscreen, maximised or out of range.
    pub fn size_to_remember(&self) -> Option<[u32; 2]> {
        let size: [u32; 2] = self.window.inner_size().to_logical::<u32>(self.window.scale_factor()).into();
        let is_ordinary = self.window.fullscreen().is_none() && !self.window.is_maximized();
        (is_ordinary && size.iter().all(|side| (REMEMBERED_SIDE_MIN..=PIXELS_PER_SIDE_MAX).contains(side)))
            .then_some(size)
    }

    pub fn is_hidden(&self) -> bool {
        self.is_occluded || self.size().min_element() == 0 || self.window.is_minimized() == Some(true)
    }

    pub fn set_fullscreen(&self, is_fullscreen: bool) {
        self.window.set_fullscreen(fullscreen(is_fullscreen));
    }

    pub fn pointer(&self) -> Pointer {
        self.pointer
    }

    /// A window system that refuses the grab still reports motion, so looking works within the window.
    pub fn set_pointer(&mut self, pointer: Pointer) {
        let window = &self.window;
        match (std::mem::replace(&mut self.pointer, pointer), pointer) {
            (Pointer::Free, Pointer::Free) => return,
            (_, Pointer::Free) => {
                window.set_cursor_position(self.position).ok();
                window.set_cursor_grab(CursorGrabMode::None).ok();
            }
            _ => {
                _ = window
                    .set_cursor_grab(CursorGrabMode::Locked)
                    .or_else(|_| window.set_cursor_grab(CursorGrabMode::Confined))
            }
        }
        window.set_cursor_visible(pointer == Pointer::Free);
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

    pub fn copy(&mut self, text: &str) -> Result<()> {
        Ok(self.clipboard.as_mut().context("there is no clipboard")?.set_text(text)?)
    }

    pub fn pasted(&mut self) -> Option<String> {
        self.clipboard.as_mut()?.get_text().ok()
    }
}

fn fullscreen(is_fullscreen: bool) -> Option<Fullscreen> {
    is_fullscreen.then_some(Fullscreen::Borderless(None))
}
