//! The settings panel. Whatever it changes applies from the next frame.

use super::{UiModel, text_box, theme::faint};
use crate::{
    play::status::UiCommand,
    settings::{self, Action, Graphics, Interface, Keys, Preset},
};
use egui::{
    Align, Button, DragValue, Grid, Label, Layout, ScrollArea, Slider, SliderClamping, TextEdit, Ui, emath::Numeric,
};
use landfall_profiles::Quality;
use landfall_space::Radii;
use std::{ops::RangeInclusive, sync::LazyLock};

#[derive(Clone, Copy, Default, PartialEq)]
enum Tab {
    #[default]
    Graphics,
    World,
    Interface,
    Keys,
}

#[derive(Default)]
pub struct SettingsPanel {
    tab: Tab,
    /// What has been typed for the game folder. It is saved only once the world in it has opened.
    folder: Option<String>,
    /// The action that the next key or mouse button pressed will be bound to.
    pub rebinding: Option<Action>,
}

impl SettingsPanel {
    pub fn has_text_box(&self) -> bool {
        self.tab == Tab::World
    }

    pub fn show(&mut self, ui: &mut Ui, model: &mut UiModel) {
        ui.horizontal(|ui| {
            for (tab, name) in
                [(Tab::Graphics, "Graphics"), (Tab::World, "World"), (Tab::Interface, "Interface"), (Tab::Keys, "Keys")]
            {
                if ui.selectable_value(&mut self.tab, tab, name).clicked() {
                    self.rebinding = None;
                }
            }
            let quit = ui.with_layout(Layout::right_to_left(Align::Center), |ui| ui.button("Quit")).inner;
            model.commands.extend(quit.clicked().then_some(UiCommand::Act(Action::Quit)));
        });
        ui.separator();
        ScrollArea::vertical().auto_shrink([false, true]).show(ui, |ui| {
            Grid::new(self.tab as u8).num_columns(2).spacing([16.0, 7.0]).show(ui, |ui| match self.tab {
                Tab::Graphics => {
                    distance(ui, model);
                    graphics(ui, &mut model.settings.graphics);
                }
                Tab::World => {
                    world(ui, model);
                    self.folder(ui, model);
                }
                Tab::Interface => {
                    interface(ui, &mut model.settings.interface);
                    row(ui, "Gamepad", |ui| ui.add(Label::new(faint(model.gamepads.status())).wrap()));
                }
                Tab::Keys => self.keys(ui, model),
            });
        });
    }

    fn folder(&mut self, ui: &mut Ui, model: &mut UiModel) {
        let saved = model.settings.world.game_folder.as_deref();
        let text = self.folder.get_or_insert_with(|| saved.map(|path| path.display().to_string()).unwrap_or_default());
        row(ui, "Game folder", |ui| {
            let edit = TextEdit::singleline(text).hint_text("Where client_portal.dat is").desired_width(230.0);
            let response = text_box::show(ui, "game folder", edit);
            if ui.button("Open").clicked() || text_box::is_entered(&response) {
                let folder = (!text.trim().is_empty()).then(|| text.trim().into());
                model.commands.push(UiCommand::OpenWorld(folder));
            }
        });
        note(ui, &format!("You are in {}. You can also drop a folder on the window.", model.files));
    }

    fn keys(&mut self, ui: &mut Ui, model: &mut UiModel) {
        row(ui, "Preset", |ui| {
            for (preset, name) in [(Preset::Modern, "Modern"), (Preset::Original, "The original game's")] {
                let keys = Keys::of(preset);
                if ui.selectable_label(model.settings.keys == keys, name).clicked() {
                    // The original game runs unless Shift is held.
                    (model.settings.keys, model.settings.interface.always_run) = (keys, preset == Preset::Original);
                }
            }
        });
        for &action in Action::ALL {
            row(ui, action.label(), |ui| {
                let is_waiting = self.rebinding == Some(action);
                let text = if is_waiting { "Press a key or button".into() } else { model.key(action) };
                if ui.add(Button::new(text).selected(is_waiting).min_size([160.0, 0.0].into())).clicked() {
                    self.rebinding = (!is_waiting).then_some(action);
                }
            });
        }
    }
}

fn row<R>(ui: &mut Ui, label: &str, content: impl FnOnce(&mut Ui) -> R) -> R {
    ui.label(label);
    let result = ui.horizontal(content).inner;
    ui.end_row();
    result
}

/// It rounds only what the player sets with it. By default a slider also rounds the value that it is shown with.
fn slider<T: Numeric>(value: &mut T, range: RangeInclusive<T>) -> Slider<'_> {
    Slider::new(value, range).clamping(SliderClamping::Edits)
}

/// A remark on the row above.
fn note(ui: &mut Ui, text: &str) {
    ui.label("");
    ui.add(Label::new(faint(text)).wrap());
    ui.end_row();
}

fn distance(ui: &mut Ui, model: &mut UiModel) {
    static PRESETS: LazyLock<[(&str, Radii); 4]> =
        LazyLock::new(|| Quality::ALL.map(|quality| (quality.name(), quality.radii())));
    let current = model.status.radii;
    let (mut wanted, mut near, mut far) = (current, current.near, current.far);
    row(ui, "Quality", |ui| {
        PRESETS.iter().for_each(|&(name, radii)| drop(ui.selectable_value(&mut wanted, radii, name)))
    });
    let radius = |value, max| slider(value, 0..=max).text("landblocks").update_while_editing(false);
    let near_changed = row(ui, "Objects within", |ui| ui.add(radius(&mut near, Radii::NEAR_MAX)).changed());
    let far_changed = row(ui, "Terrain within", |ui| ui.add(radius(&mut far, Radii::FAR_MAX)).changed());
    let wanted = wanted.with(near_changed.then_some(near), far_changed.then_some(far));
    model.commands.extend(wanted.ok().filter(|&radii| radii != current).map(UiCommand::SetRadii));
}

fn graphics(ui: &mut Ui, graphics: &mut Graphics) {
    let field_of_view = slider(&mut graphics.field_of_view, settings::FIELD_OF_VIEW).step_by(1.0).max_decimals(0);
    row(ui, "Field of view", |ui| ui.add(field_of_view.suffix("\u{b0}")));
    row(ui, "Anti-aliasing", |ui| ui.checkbox(&mut graphics.anti_aliasing, "Four samples a pixel"));
    row(ui, "Shadows", |ui| ui.checkbox(&mut graphics.shadows, "Cast by the sun"));
    row(ui, "Display", |ui| {
        ui.checkbox(&mut graphics.fullscreen, "Fullscreen");
        ui.checkbox(&mut graphics.vsync, "Vsync");
    });
    row(ui, "Frame cap", |ui| {
        if let Some(cap) = optional(ui, "On", &mut graphics.frame_cap, 60) {
            ui.add(DragValue::new(cap).range(settings::FRAME_CAP).suffix(" a second").update_while_editing(false));
        }
    });
}

fn world(ui: &mut Ui, model: &mut UiModel) {
    let (world, mut hour) = (&mut model.settings.world, model.status.hour);
    row(ui, "Volume", |ui| ui.add(slider(&mut world.volume, settings::VOLUME).max_decimals(2)));
    note(ui, &model.status.sound.to_string());
    row(ui, "Time of day", |ui| {
        let clock = format!("{:02}:{:02}", hour as u32, (hour.fract() * 60.0) as u32);
        if ui.add(slider(&mut hour, settings::HOUR).show_value(false).text(clock)).changed() {
            world.hour = Some(hour);
        }
        optional(ui, "Hold", &mut world.hour, hour);
    });
    row(ui, "Offline", |ui| ui.checkbox(&mut world.resume, "Start where I last was"));
}

fn interface(ui: &mut Ui, interface: &mut Interface) {
    // Buttons, because a slider would move from under the pointer as it resized the interface.
    row(ui, "Size", |ui| {
        for scale in [0.75, 1.0, 1.25, 1.5, 2.0] {
            ui.selectable_value(&mut interface.scale, scale, format!("{}%", scale * 100.0));
        }
    });
    let speed = slider(&mut interface.mouse_speed, settings::MOUSE_SPEED).logarithmic(true).max_decimals(2);
    row(ui, "Mouse speed", |ui| ui.add(speed));
    row(ui, "Mouse", |ui| ui.checkbox(&mut interface.invert_mouse, "Invert up and down"));
    row(ui, "Pace", |ui| ui.checkbox(&mut interface.always_run, "Always run"));
    let speed = slider(&mut interface.flight_speed, settings::FLIGHT_SPEED).logarithmic(true).max_decimals(0);
    row(ui, "Flying speed", |ui| ui.add(speed.suffix(" m/s")));
    row(ui, "Third person", |ui| {
        ui.checkbox(&mut interface.third_person, "On");
        ui.add(slider(&mut interface.camera_distance, settings::CAMERA_DISTANCE).max_decimals(1).suffix(" m"));
    });
    row(ui, "Show", |ui| {
        ui.checkbox(&mut interface.names, "Names");
        ui.checkbox(&mut interface.performance, "Performance");
    });
}

/// A checkbox for whether there is a value at all.
fn optional<'a, T>(ui: &mut Ui, label: &str, value: &'a mut Option<T>, initial: T) -> Option<&'a mut T> {
    let mut is_set = value.is_some();
    if ui.checkbox(&mut is_set, label).changed() {
        *value = is_set.then_some(initial);
    }
    value.as_mut()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn looking_at_the_settings_changes_none() {
        let mut saved = settings::Settings::default();
        saved.graphics.field_of_view = 72.5;
        saved.interface =
            Interface { mouse_speed: 1.125, flight_speed: 12.5, camera_distance: 6.25, ..saved.interface };
        let mut shown = saved.clone();
        let output = egui::Context::default().run_ui(Default::default(), |ui| {
            graphics(ui, &mut shown.graphics);
            interface(ui, &mut shown.interface);
        });
        output.drop_without_applying_deltas();
        assert_eq!(shown, saved);
    }
}
