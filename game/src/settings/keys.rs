//! What keys do, and which key does what.

use super::binding::{Binding, Button};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use winit::keyboard::{KeyCode, ModifiersState};

/// The entry of the `keys` table that names the preset. Every other entry is an action.
const PRESET_ENTRY: &str = "preset";

macro_rules! actions {
    ($($action:ident $name:literal: $modern:ident $original:ident, $label:literal;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum Action { $($action,)* }

        impl Action {
            pub const ALL: &[Self] = &[$(Self::$action,)*];

            pub fn label(self) -> &'static str {
                match self { $(Self::$action => $label,)* }
            }

            /// In the settings file.
            fn name(self) -> &'static str {
                match self { $(Self::$action => $name,)* }
            }

            fn key_in(self, preset: Preset) -> KeyCode {
                match (self, preset) {
                    $((Self::$action, Preset::Modern) => KeyCode::$modern,)*
                    $((Self::$action, Preset::Original) => KeyCode::$original,)*
                }
            }
        }
    };
}

// Each action's name in the file, its key in the modern and in the original preset, and its label. The methods
// below rely on the order: movements first, and the client's own actions last.
actions! {
    Forward "forward": KeyW KeyW, "Forward";
    Back "back": KeyS KeyX, "Back";
    Left "left": KeyA KeyZ, "Step left";
    Right "right": KeyD KeyC, "Step right";
    TurnLeft "turn_left": ArrowLeft KeyA, "Turn left";
    TurnRight "turn_right": ArrowRight KeyD, "Turn right";
    LookUp "look_up": ArrowUp ArrowUp, "Look up";
    LookDown "look_down": ArrowDown ArrowDown, "Look down";
    Run "run": ShiftLeft ShiftLeft, "Hold to run or walk";
    Jump "jump": Space Space, "Jump, or rise";
    Descend "descend": KeyC KeyS, "Descend";
    Autorun "autorun": KeyQ KeyQ, "Autorun";
    ToggleRun "toggle_run": KeyT KeyT, "Always run, or walk";
    Fly "fly": KeyF KeyF, "Fly or land";
    Viewpoint "viewpoint": KeyV KeyV, "First or third person";
    MouseLook "mouse_look": Tab Tab, "Look with the mouse";
    Attack "attack": KeyE KeyE, "Attack";
    Use "use": KeyR KeyR, "Use or talk";
    Chat "chat": Enter Enter, "Chat";
    NextPlace "next_place": KeyP KeyP, "Portal to the next place";
    WayBack "way_back": Backspace Backspace, "Portal back";
    GoTo "go_to": KeyG KeyG, "Go to";
    Map "map": KeyM KeyM, "Map";
    Nearby "nearby": KeyN KeyN, "Nearby";
    Bookmark "bookmark": KeyB KeyB, "Bookmark this place";
    CopyLocation "copy_location": KeyL KeyL, "Copy my location";
    Help "help": F1 F1, "Help";
    Settings "settings": F2 F2, "Settings";
    Performance "performance": F3 F3, "Performance";
    SaveTrace "save_trace": F4 F4, "Save a stutter's recording";
    LogIn "log_in": F8 F8, "Log in or off";
    RestartGraphics "restart_graphics": F9 F9, "Restart the graphics";
    Quit "quit": F10 F10, "Quit";
    Fullscreen "fullscreen": F11 F11, "Fullscreen";
    Screenshot "screenshot": F12 F12, "Screenshot";
}

impl Action {
    /// Whether it moves the player or the view. The keys of the others are mostly chosen by their letter.
    pub fn is_movement(self) -> bool {
        self <= Self::Autorun
    }

    /// Whether it is about the client, and so needs no character in a world.
    pub fn needs_no_world(self) -> bool {
        self >= Self::Settings
    }

    /// Whether it would take the player where a server has not put them.
    pub fn is_offline_only(self) -> bool {
        matches!(self, Self::Fly | Self::Descend | Self::NextPlace | Self::WayBack | Self::GoTo)
    }
}

/// A whole layout, on top of which the player's own bindings lie.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Preset {
    #[default]
    Modern,
    /// That of the original game.
    Original,
}

impl Preset {
    const ALL: [Self; 2] = [Self::Modern, Self::Original];

    fn name(self) -> &'static str {
        match self {
            Self::Modern => "modern",
            Self::Original => "original",
        }
    }
}

/// Every action has a binding, and no two have the same.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "BTreeMap<String, String>", into = "BTreeMap<String, String>")]
pub struct Keys {
    preset: Preset,
    bindings: BTreeMap<Action, Binding>,
}

impl Keys {
    pub fn of(preset: Preset) -> Self {
        let bindings = Action::ALL.iter().map(|&action| (action, Binding::key(action.key_in(preset))));
        Self { preset, bindings: bindings.collect() }
    }

    pub fn binding(&self, action: Action) -> Binding {
        self.bindings[&action]
    }

    pub fn is_bound(&self, button: Button) -> bool {
        self.bindings.values().any(|binding| binding.button == button)
    }

    /// What `button` does while the modifiers `held` are on: the action whose binding names the most of them.
    ///
    /// Any other modifier makes it a shortcut of the desktop's, and not ours. But a player may be holding Shift, or a
    /// modifier that is bound to a movement, while they press anything, and may move with Ctrl or Alt down.
    pub fn action(&self, held: ModifiersState, button: Button) -> Option<Action> {
        let movements = self.bindings.iter().filter(|(action, _)| action.is_movement());
        let harmless = ModifiersState::from_iter(movements.map(|(_, binding)| binding.button.modifier()))
            | ModifiersState::SHIFT
            | button.modifier();
        let fits = |action: Action, binding: Binding| {
            let others = held - binding.modifiers - harmless;
            (binding.button == button && held.contains(binding.modifiers))
                && (others.is_empty() || action.is_movement() && !others.super_key())
        };
        let fitting = self.bindings.iter().filter(|&(&action, &binding)| fits(action, binding));
        fitting.max_by_key(|(_, binding)| binding.modifiers.bits().count_ones()).map(|(&action, _)| action)
    }

    /// An action that had the binding gets this action's old one.
    pub fn bind(&mut self, action: Action, binding: Binding) {
        let old = self.binding(action);
        self.bindings.values_mut().filter(|other| **other == binding).for_each(|other| *other = old);
        self.bindings.insert(action, binding);
    }
}

impl Default for Keys {
    fn default() -> Self {
        Self::of(Preset::default())
    }
}

impl From<Keys> for BTreeMap<String, String> {
    fn from(keys: Keys) -> Self {
        let bindings = keys.bindings.iter().map(|(action, binding)| (action.name().into(), binding.to_string()));
        bindings.chain([(PRESET_ENTRY.into(), keys.preset.name().into())]).collect()
    }
}

impl TryFrom<BTreeMap<String, String>> for Keys {
    type Error = String;

    fn try_from(mut entries: BTreeMap<String, String>) -> Result<Self, String> {
        let preset = entries.remove(PRESET_ENTRY).map(|name| {
            let known = Preset::ALL.into_iter().find(|preset| preset.name().eq_ignore_ascii_case(name.trim()));
            known.ok_or_else(|| format!("`{name}` is not a preset; there are `modern` and `original`"))
        });
        let mut keys = Self::of(preset.transpose()?.unwrap_or_default());
        let given = entries.iter().map(|(name, binding)| {
            let action = Action::ALL.iter().find(|action| action.name() == name).ok_or_else(|| {
                let known = Vec::from_iter(Action::ALL.iter().map(|action| action.name())).join(", ");
                format!("`{name}` is not an action; there are {known}")
            });
            Ok((*action?, binding.parse()?))
        });
        let given: BTreeMap<Action, Binding> = given.collect::<Result<_, String>>()?;
        given.iter().for_each(|(&action, &binding)| keys.bind(action, binding));
        match given.iter().find(|&(&action, &binding)| keys.binding(action) != binding) {
            Some((_, binding)) => Err(format!("two actions have the key {binding}")),
            None => Ok(keys),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn press(keys: &Keys, text: &str) -> Option<Action> {
        let Binding { modifiers, button } = text.parse().unwrap();
        keys.action(modifiers, button)
    }

    #[test]
    fn taking_another_actions_key_swaps_the_two_in_either_preset() {
        for mut keys in Preset::ALL.map(Keys::of) {
            keys.bind(Action::Forward, "M".parse().unwrap());
            assert_eq!(["M", "W"].map(|key| press(&keys, key)), [Some(Action::Forward), Some(Action::Map)]);
            assert!(Action::ALL.iter().all(|&action| press(&keys, &keys.binding(action).to_string()) == Some(action)));
        }
    }

    #[test]
    fn a_modifier_is_part_of_a_binding_unless_it_is_held_for_moving() {
        let mut keys = Keys::default();
        assert_eq!(["Super+P", "Ctrl+B", "Alt+Enter", "Super+W"].map(|text| press(&keys, text)), [None; 4]);
        assert_eq!(["Shift+E", "Ctrl+W"].map(|text| press(&keys, text)), [Action::Attack, Action::Forward].map(Some));
        keys.bind(Action::Use, "Shift+E".parse().unwrap());
        assert_eq!(["Shift+E", "E"].map(|text| press(&keys, text)), [Action::Use, Action::Attack].map(Some));
        keys.bind(Action::Run, "ControlLeft".parse().unwrap());
        assert_eq!(press(&keys, "Ctrl+E"), Some(Action::Attack));
    }
}
