//! How far the mouse has moved while it turns the view.
//!
//! A mouse reports distances, which go on when the pointer is at the window's edge. But VNC, Remote Desktop, tablets and
//! virtual machines report positions. X11 hands those on as if they were distances, and Windows leaves them out. Neither
//! says so, so the reports are compared with what the pointer does, and for such a device the pointer is followed instead.

use glam::Vec2;
use std::mem;

/// No acceleration setting makes a report this many times longer than the pointer's move, plus the margin.
const REPORT_RATIO_MAX: f32 = 8.0;
const REPORT_MARGIN: f32 = 64.0;
/// After this many moves of the pointer with no report, the device gives none. Fewer may be the client's own doing.
const UNREPORTED_MOVES_MAX: u32 = 3;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Device {
    #[default]
    Relative,
    Absolute,
}

#[derive(Default)]
pub struct MouseMotion {
    device: Device,
    /// The latest report since the pointer last moved.
    report: Option<Vec2>,
    unreported_moves: u32,
    /// In pixels from the top left.
    pointer: Option<Vec2>,
    /// The sums of the reports and of the pointer's moves, while the view was being turned.
    reported: Vec2,
    moved: Vec2,
}

impl MouseMotion {
    /// If so, the pointer must be left free to move within the window.
    pub fn is_absolute(&self) -> bool {
        self.device == Device::Absolute
    }

    pub fn on_report(&mut self, report: Vec2, is_looking: bool) {
        (self.report, self.unreported_moves) = (Some(report), 0);
        if report.min_element() < 0.0 {
            self.device = Device::Relative;
        }
        if is_looking {
            self.reported += report;
        }
    }

    /// Where it left the window has no bearing on where it comes back, so the way between the two is no motion.
    pub fn on_pointer_entered(&mut self) {
        self.pointer = None;
    }

    pub fn on_pointer_moved(&mut self, to: Vec2, window: Vec2, is_looking: bool) {
        let (report, Some(from)) = (self.report.take(), self.pointer.replace(to)) else { return };
        let is_at_edge = to.min_element() <= 0.0 || (window - to).min_element() <= 1.0;
        match report {
            Some(report) if report.min_element() >= 0.0 && !is_at_edge => {
                let is_position = report.length() > REPORT_RATIO_MAX * to.distance(from) + REPORT_MARGIN;
                // A position and a long move may be alike, so only a short report shows that the device has changed.
                if is_position || report.length() < REPORT_MARGIN {
                    self.device = if is_position { Device::Absolute } else { Device::Relative };
                }
            }
            Some(_) => {}
            None if self.unreported_moves < UNREPORTED_MOVES_MAX => self.unreported_moves += 1,
            None => self.device = Device::Absolute,
        }
        if is_looking {
            self.moved += to - from;
        }
    }

    /// The motion since the last call, rightwards and downwards.
    pub fn take(&mut self) -> Vec2 {
        let (reported, moved) = (mem::take(&mut self.reported), mem::take(&mut self.moved));
        if self.is_absolute() { moved } else { reported }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each step is a report, if the system gives one, and where the pointer then is. It starts at 300, 200.
    fn motion(mouse: &mut MouseMotion, steps: &[(Option<[f32; 2]>, f32)]) -> Vec2 {
        let window = Vec2::new(640.0, 480.0);
        mouse.on_pointer_moved(Vec2::new(300.0, 200.0), window, false);
        for &(report, x) in steps {
            report.into_iter().for_each(|report| mouse.on_report(report.into(), true));
            mouse.on_pointer_moved(Vec2::new(x, 200.0), window, true);
        }
        mouse.take()
    }

    #[test]
    fn positions_are_not_taken_for_distances() {
        let mut mouse = MouseMotion::default();
        let screen = [(Some([650.0, 400.0]), 310.0), (Some([660.0, 400.0]), 320.0)];
        assert_eq!(motion(&mut mouse, &screen), Vec2::new(20.0, 0.0));
        let unreported = [305.0, 310.0, 315.0, 320.0, 325.0].map(|x| (None, x));
        assert_eq!(motion(&mut MouseMotion::default(), &unreported), Vec2::new(25.0, 0.0));

        mouse.on_pointer_entered();
        mouse.on_pointer_moved(Vec2::new(5.0, 20.0), Vec2::new(640.0, 480.0), true);
        assert_eq!(mouse.take(), Vec2::ZERO, "a grab has brought it in from outside");

        let real_mouse = [(Some([6.0, 0.0]), 303.0), (Some([700.0, 0.0]), 639.0), (Some([500.0, 0.0]), 639.0)];
        assert_eq!(motion(&mut mouse, &real_mouse), Vec2::new(1206.0, 0.0), "it goes on at the edge");
    }
}
