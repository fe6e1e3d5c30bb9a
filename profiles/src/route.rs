//! A script of what a player does, which `landfall run` plays.

use crate::{
    Quality,
    limits::{CROWD_MAX, ROUTE_CHECKPOINTS_MAX, ROUTE_FRAMES_MAX},
    numbers::{Integer, within},
    record_id::RecordId,
    text_file::{FileError, TextFile},
};
use landfall_space::{ModelId, MotionTableId};
use serde::{Deserialize, Deserializer, de::Error as _};
use std::{fmt, mem, path::Path, time::Duration};
use toml::{
    Spanned,
    de::{DeTable, DeValue},
};

const FRAMES_PER_SECOND: f64 = 60.0;
/// Crosses the whole map in five seconds.
const SPEED_MAX: f64 = 10_000.0;
/// A thousand full turns, beyond which an `f32` is coarser than a thirtieth of a degree.
const DEGREES_MAX: f64 = 360_000.0;
/// In metres. The host looks for walls in every landblock that a crowd covers.
const CROWD_RADIUS_MAX: f64 = 500.0;
const CROWD_AHEAD_MAX: f64 = 1000.0;

const BUILT_IN: [(&str, &str); 4] = [
    ("tour", include_str!("../routes/tour.toml")),
    ("fast-travel", include_str!("../routes/fast-travel.toml")),
    ("portal-storm", include_str!("../routes/portal-storm.toml")),
    ("crowd", include_str!("../routes/crowd.toml")),
];

/// A place to log in, and steps that are played `laps` times.
#[derive(Clone, Debug)]
pub struct Route {
    pub name: String,
    /// A server decides where its player starts, so a route for one needs none.
    pub start: Option<Destination>,
    pub laps: u32,
    pub steps: Vec<Step>,
    file: TextFile,
}

/// One thing that the player does. Headings are compass degrees, clockwise from north.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase", deny_unknown_fields, expecting = "a step such as { do = \"settle\" }")]
pub enum Step {
    Teleport {
        to: Destination,
        /// Whether the next step waits for the reveal.
        #[serde(default = "yes")]
        wait: bool,
    },
    /// Waits until every backlog is empty.
    Settle {},
    Checkpoint {
        name: String,
        /// Whether the report also lists the live objects.
        #[serde(default)]
        list: bool,
    },
    Wait {
        seconds: Seconds,
    },
    Turn {
        #[serde(deserialize_with = "degrees")]
        degrees: f32,
        seconds: Seconds,
    },
    /// On foot, with collision.
    Run {
        #[serde(deserialize_with = "degrees")]
        heading: f32,
        seconds: Seconds,
    },
    /// Level and without collision, in metres a second. The player stays aloft afterwards.
    Fly {
        #[serde(deserialize_with = "degrees")]
        heading: f32,
        #[serde(deserialize_with = "speed")]
        speed: f32,
        seconds: Seconds,
    },
    Jump {},
    /// Targets and strikes the nearest creature.
    Attack {},
    Quality {
        to: Quality,
    },
    /// Saves the view as `name.png`.
    Shot {
        #[serde(deserialize_with = "file_stem")]
        name: String,
    },
    Crowd(CrowdStep),
    /// Uses the nearest live object of that name.
    Use {
        name: String,
    },
    Say {
        text: String,
    },
    /// Waits for a line of chat that contains `chat`, and fails the run after `seconds`.
    Await {
        chat: String,
        #[serde(default = "half_a_minute")]
        seconds: Seconds,
    },
}

/// Replaces the crowd with `count` characters in a disc.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CrowdStep {
    #[serde(deserialize_with = "crowd_count")]
    pub count: u32,
    /// In metres.
    #[serde(default = "metres::<40>", deserialize_with = "crowd_radius")]
    pub radius: f32,
    /// From the player to the middle of the disc, in metres.
    #[serde(default = "metres::<60>", deserialize_with = "crowd_ahead")]
    pub ahead: f32,
    /// `None` is the world's own, here and for `motions`.
    pub setup: Option<RecordId<ModelId>>,
    pub motions: Option<RecordId<MotionTableId>>,
}

/// A place as the route writes it. It stays text until a world is open, since it may be one of that world's names.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(transparent)]
pub struct Destination(Spanned<String>);

impl Destination {
    pub fn text(&self) -> &str {
        self.0.get_ref()
    }
}

/// How long a step lasts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Seconds(f64);

impl Seconds {
    pub fn duration(self) -> Duration {
        Duration::from_secs_f64(self.0)
    }

    /// At 60 frames a second, and at least one.
    pub fn frames(self) -> u64 {
        ((self.0 * FRAMES_PER_SECOND).round() as u64).max(1)
    }
}

impl<'de> Deserialize<'de> for Seconds {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let longest = (ROUTE_FRAMES_MAX as f64 / FRAMES_PER_SECOND).floor();
        within(deserializer, "a route has at most 10 million frames, so `seconds`", 0.0..=longest).map(Self)
    }
}

impl Step {
    /// What a route writes after `do`.
    pub fn verb(&self) -> &'static str {
        match self {
            Self::Teleport { .. } => "teleport",
            Self::Settle {} => "settle",
            Self::Checkpoint { .. } => "checkpoint",
            Self::Wait { .. } => "wait",
            Self::Turn { .. } => "turn",
            Self::Run { .. } => "run",
            Self::Fly { .. } => "fly",
            Self::Jump {} => "jump",
            Self::Attack {} => "attack",
            Self::Quality { .. } => "quality",
            Self::Shot { .. } => "shot",
            Self::Crowd(_) => "crowd",
            Self::Use { .. } => "use",
            Self::Say { .. } => "say",
            Self::Await { .. } => "await",
        }
    }

    /// How many frames the step takes, counting one for those whose length depends on the world.
    fn frames_at_least(&self) -> u64 {
        match self {
            Self::Wait { seconds }
            | Self::Turn { seconds, .. }
            | Self::Run { seconds, .. }
            | Self::Fly { seconds, .. } => seconds.frames(),
            _ => 1,
        }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RouteFile {
    name: Option<String>,
    start: Option<Destination>,
    repeat: Option<Spanned<Laps>>,
    #[serde(default)]
    step: Vec<Spanned<Step>>,
}

/// Any count is read, so that too many laps are refused in terms of the frames that they would take.
type Laps = Integer<1, { u32::MAX }>;

impl Route {
    pub fn built_in_names() -> impl Iterator<Item = &'static str> {
        BUILT_IN.into_iter().map(|(name, _)| name)
    }

    pub fn built_in(name: &str) -> Option<Self> {
        let (name, text) = BUILT_IN.into_iter().find(|(known, _)| known.eq_ignore_ascii_case(name))?;
        Some(Self::parse(TextFile::new(name, text), name).expect("the built-in routes are valid"))
    }

    /// A route that does not name itself takes the file's name.
    pub fn from_file(file: TextFile) -> Result<Self, FileError> {
        let stem = Path::new(file.name()).file_stem().unwrap_or_default().to_string_lossy().into_owned();
        Self::parse(file, &stem)
    }

    /// The login, then every teleport of one lap.
    pub fn destinations(&self) -> impl Iterator<Item = &Destination> {
        let teleports = self.steps.iter().filter_map(|step| match step {
            Step::Teleport { to, .. } => Some(to),
            _ => None,
        });
        self.start.iter().chain(teleports)
    }

    /// The laps and steps as text that does not depend on the file's comments, spacing or order of keys.
    pub fn canonical_steps(&self) -> String {
        let steps = self.file.toml::<toml::Table>().ok().and_then(|mut table| table.remove("step"));
        format!("{} {}", self.laps, steps.map_or(String::new(), |steps| serde_json::json!(steps).to_string()))
    }

    /// An error that points at the line of `destination`.
    pub fn error_at(&self, destination: &Destination, cause: impl fmt::Display) -> FileError {
        self.file.error_at(destination.0.span(), cause)
    }

    fn parse(file: TextFile, default_name: &str) -> Result<Self, FileError> {
        let mut table = file.toml_table()?;
        if let Some(DeValue::Array(steps)) = table.get_mut().get_mut("step").map(Spanned::get_mut) {
            steps.iter_mut().try_for_each(|step| nest_under_verb(step, &file))?;
        }
        let RouteFile { name, start, repeat, step: steps } = file.deserialize(table)?;

        let (laps, laps_span) = repeat.map_or((1, 0..0), |laps| (laps.get_ref().0, laps.span()));
        let check = |frames: u64, checkpoints: u64, span| {
            if checkpoints > ROUTE_CHECKPOINTS_MAX {
                Err(file.error_at(span, "this takes the route past its limit of 100,000 checkpoints"))
            } else if frames > ROUTE_FRAMES_MAX {
                Err(file.error_at(span, "this takes the route past its limit of 10 million frames"))
            } else {
                Ok(())
            }
        };
        let (mut frames, mut checkpoints) = (0, 0);
        for step in &steps {
            frames += step.get_ref().frames_at_least();
            checkpoints += u64::from(matches!(step.get_ref(), Step::Checkpoint { .. }));
            check(frames, checkpoints, step.span())?;
        }
        check(frames.max(1) * u64::from(laps), checkpoints * u64::from(laps), laps_span)?;
        let steps = steps.into_iter().map(Spanned::into_inner).collect();
        Ok(Self { name: name.unwrap_or_else(|| default_name.to_owned()), start, laps, steps, file })
    }
}

/// Turns `{ do = "wait", seconds = 1 }` into `{ wait = { seconds = 1 } }`. Serde can read the first form too, but it
/// copies the table to do so and forgets which line each key was on.
fn nest_under_verb(step: &mut Spanned<DeValue>, file: &TextFile) -> Result<(), FileError> {
    let span = step.span();
    let refuse = || file.error_at(span.clone(), "a step says what it does, as in { do = \"settle\" }");
    let DeValue::Table(keys) = step.get_mut() else { return Err(refuse()) };
    let verb = keys.remove("do").ok_or_else(refuse)?;
    let word = verb.get_ref().as_str().ok_or_else(refuse)?.trim().to_lowercase();
    let arguments = Spanned::new(span.clone(), DeValue::Table(mem::replace(keys, DeTable::new())));
    keys.insert(Spanned::new(verb.span(), word.into()), arguments);
    Ok(())
}

fn yes() -> bool {
    true
}

fn half_a_minute() -> Seconds {
    Seconds(30.0)
}

fn metres<const METRES: u16>() -> f32 {
    METRES.into()
}

fn crowd_count<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u32, D::Error> {
    Integer::<0, CROWD_MAX>::deserialize(deserializer).map(|count| count.0)
}

fn crowd_radius<'de, D: Deserializer<'de>>(deserializer: D) -> Result<f32, D::Error> {
    within(deserializer, "`radius`", 0.0..=CROWD_RADIUS_MAX).map(|metres| metres as f32)
}

fn crowd_ahead<'de, D: Deserializer<'de>>(deserializer: D) -> Result<f32, D::Error> {
    within(deserializer, "`ahead`", -CROWD_AHEAD_MAX..=CROWD_AHEAD_MAX).map(|metres| metres as f32)
}

fn degrees<'de, D: Deserializer<'de>>(deserializer: D) -> Result<f32, D::Error> {
    within(deserializer, "an angle", -DEGREES_MAX..=DEGREES_MAX).map(|degrees| degrees as f32)
}

fn speed<'de, D: Deserializer<'de>>(deserializer: D) -> Result<f32, D::Error> {
    within(deserializer, "`speed`", 0.0..=SPEED_MAX).map(|speed| speed as f32)
}

/// Reads a name that stays inside the output folder, and that every platform can give to a file.
fn file_stem<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    let name = String::deserialize(deserializer)?;
    let is_forbidden = |c: char| c.is_control() || "/\\:*?\"<>|".contains(c);
    if name.is_empty() || name.len() > 200 || name.starts_with('.') || name.contains(is_forbidden) {
        let rule = "give up to 200 bytes without a leading dot or any of / \\ : * ? \" < > |";
        return Err(D::Error::custom(format!("{name:?} cannot name a shot's file: {rule}")));
    }
    Ok(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<Route, FileError> {
        Route::parse(TextFile::new("mine.toml", text), "mine")
    }

    #[test]
    fn a_route_saved_on_windows_is_read_in_either_table_style() {
        let inline = "start = 'A9B4'\nstep = [{ do = 'fly', heading = 90, speed = 2.5, seconds = 2 }, { do = 'jump' }]";
        let headed = "\u{feff}version = 1\r\nstart = 'A9B4'\r\n[[step]]\r\ndo = 'Fly'\r\nheading = 90.0\r\n\
            speed = 2.5\r\nseconds = 2\r\n\r\n[[step]]\r\ndo = 'jump'\r\n";
        for text in [inline, headed] {
            let route = parse(text).unwrap();
            assert_eq!((route.name.as_str(), route.start.as_ref().unwrap().text(), route.laps), ("mine", "A9B4", 1));
            assert_eq!(route.steps, [Step::Fly { heading: 90.0, speed: 2.5, seconds: Seconds(2.0) }, Step::Jump {}]);
        }
    }

    #[test]
    fn a_bad_step_is_refused_with_its_line() {
        for (step, cause) in [
            ("{ do = 'teleprot', to = 'A9B4' }", "unknown variant `teleprot`"),
            ("{ to = 'A9B4' }", "says what it does"),
            ("'settle'", "says what it does"),
            ("{ do = 'settle', seconds = 1 }", "seconds"),
            ("{ do = 'wait', second = 1 }", "second"),
            ("{ do = 'wait' }", "missing field `seconds`"),
            ("{ do = 'wait', seconds = -1 }", "not -1"),
            ("{ do = 'wait', seconds = nan }", "not NaN"),
            ("{ do = 'wait', seconds = 1e12 }", "10 million frames"),
            ("{ do = 'wait', seconds = 1e5 }, { do = 'wait', seconds = 1e5 }", "10 million frames"),
            ("{ do = 'turn', degrees = inf, seconds = 1 }", "not inf"),
            ("{ do = 'fly', heading = 0, speed = -5, seconds = 1 }", "`speed`"),
            ("{ do = 'crowd', count = 16385 }", "from 0 to 16384"),
            ("{ do = 'crowd', count = 1, radius = 501 }", "`radius`"),
            ("{ do = 'crowd', count = 1, ahead = nan }", "`ahead`"),
            ("{ do = 'crowd', count = 1, motions = '0x02000001' }", "not a motion table"),
            ("{ do = 'crowd', count = 1, model = '0x02000001' }", "model"),
            ("{ do = 'await', seconds = 1 }", "missing field `chat`"),
            ("{ do = 'quality', to = 'best' }", "`best` is not a quality"),
            ("{ do = 'shot', name = '../view' }", "cannot name a shot"),
            ("{ do = 'shot', name = 'C:\\view' }", "cannot name a shot"),
        ] {
            let error = parse(&format!("start = 'A9B4'\nstep = [\n{{ do = 'jump' }},\n{step},\n]")).unwrap_err();
            assert!(error.line() == Some(4) && error.to_string().contains(cause), "{step} gave: {error}");
        }
    }

    #[test]
    fn laps_count_towards_the_limit() {
        let with_laps = |laps| parse(&format!("start = 'A9B4'\nrepeat = {laps}\nstep = [{{ do = 'jump' }}]"));
        assert_eq!(with_laps(10_000_000).unwrap().laps, 10_000_000);
        assert_eq!(with_laps(10_000_001).unwrap_err().line(), Some(2));
        assert_eq!(with_laps(0).unwrap_err().line(), Some(2));
    }

    #[test]
    fn checkpoints_are_counted_over_all_laps() {
        let steps = "step = [{ do = 'checkpoint', name = 'a' }, { do = 'jump' }, { do = 'checkpoint', name = 'b' }]";
        let with_laps = |laps| parse(&format!("start = 'A9B4'\nrepeat = {laps}\n{steps}"));
        assert_eq!(with_laps(50_000).unwrap().laps, 50_000);
        let error = with_laps(50_001).unwrap_err();
        assert!(error.line() == Some(2) && error.to_string().contains("100,000 checkpoints"), "{error}");
    }

    #[test]
    fn a_refused_destination_names_its_line() {
        let route = parse("start = 'A9B4'\nstep = [\n{ do = 'teleport', to = 'Atlantis' }]").unwrap();
        let error = route.error_at(route.destinations().last().unwrap(), "no such place");
        assert!(error.to_string().starts_with("mine.toml, line 3: no such place\n"), "{error}");
    }

    #[test]
    fn the_built_in_routes_carry_their_own_names() {
        for name in Route::built_in_names() {
            assert_eq!(Route::built_in(name).unwrap().name, name);
        }
    }
}
