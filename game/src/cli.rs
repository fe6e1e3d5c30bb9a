//! The command line. Scripts depend on these names.

use crate::{
    error::{OrBadInput, Result},
    folders::typed_path,
};
use clap::{
    Arg, Args, Parser, Subcommand, ValueEnum,
    builder::{ArgPredicate, PathBufValueParser, TypedValueParser},
    value_parser,
};
use landfall_host::{CharacterChoice, Password, ServerAddress};
use landfall_jobs::ClockKind;
use landfall_profiles::{
    Profile, Quality,
    limits::{PIXELS_PER_SIDE_MAX, WORKERS_MAX},
};
use landfall_space::Radii;
use landfall_stream::Mode;
use serde::{Deserialize, Serialize};
use std::{
    ffi::OsString,
    fmt,
    path::{Path, PathBuf},
    str::FromStr,
    time::Duration,
};

const VERSION: &str = concat!(env!("CARGO_PKG_VERSION"), " (profiles with the Tracy 0.14 viewer, protocol 82)");

/// Streams the world of Asheron's Call within a time budget for each frame.
#[derive(Debug, Parser)]
#[command(name = "landfall", version = VERSION, args_conflicts_with_subcommands = true)]
#[command(after_help = "Examples:
  landfall                        Open the client; the options above are those of `play`
  landfall run tour --out report  Play the tour with no window, and write report/report.html
  landfall help run               Show one command's options and examples

Exit status: 0 success, 1 the run failed, 2 bad usage or input, 3 a regression, 4 nothing to compare with.")]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub play: PlayArguments,
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Open the client. With no display, play the tour headless instead
    #[command(after_help = "Examples:
  landfall play
  landfall play --demo --quality ultra
  landfall play --server play.example.org:9000 --account ann
  landfall play --dats \"C:\\Turbine\\Asheron's Call\" --at \"42.1N, 33.6E\"")]
    Play(PlayArguments),
    /// Play a route with no window, and report on every frame
    #[command(after_help = "Examples:
  landfall run tour --replays 3 --out report    Times without the machine's noise
  landfall run tour --clock real --tracy        Watch it in Tracy
  landfall run tour --scheduler sync            See what loading inside the frame costs
  landfall run my-route.toml --out shots
  landfall run my-route.toml --server localhost --account ann --character Ann --create")]
    Run(RunArguments),
    /// Repeat a recording step for step, and report on every frame
    #[command(after_help = "Examples:
  landfall replay recording-0001.rec --dats ~/games/ac --out report    Whose fault each hitch was
  landfall replay recording-0001.rec --frames 5100..5200 --tracy       Look into one of them
  landfall replay recording-0001.rec --watch")]
    Replay(ReplayArguments),
    /// Fail if routes have got slower, larger or less complete
    #[command(after_help = "Examples:
  landfall gate
  landfall gate --against ../base/landfall --out gate    Also race another build
  landfall gate --update                                 Accept the present figures
  landfall gate my-route.toml --dats my-world --baseline my-baseline.json")]
    Gate(GateArguments),
    /// Set two reports side by side, and fail if the second has regressed
    #[command(after_help = "Example:
  landfall run tour --replays 3 --out before    And after a change, the same with --out after
  landfall compare before after")]
    Compare(CompareArguments),
    /// Fill the cache ahead of time, which is never required
    #[command(after_help = "Examples:
  landfall bake --dats ~/games/ac
  landfall bake --dats ~/games/ac --around \"42.1N, 33.6E\"")]
    Bake(BakeArguments),
    /// Describe the files, one built landblock or asset, or a place
    #[command(after_help = "Examples:
  landfall inspect dats --dats ~/games/ac
  landfall inspect block A9B4 --json
  landfall inspect asset 02000001
  landfall inspect place \"42.1N, 33.6E\"")]
    // Its options may also follow the subject. A global option anywhere else would be accepted by every command.
    #[command(mut_args = |option: Arg| option.global(true))]
    Inspect(InspectArguments),
    /// Write the demo world as DAT files
    #[command(after_help = "Example:\n  landfall demo-world my-world --seed 7 && landfall play --dats my-world")]
    DemoWorld(DemoWorldArguments),
}

/// Reads a path as people paste one.
fn path() -> impl TypedValueParser<Value = PathBuf> {
    PathBufValueParser::new().map(|path| typed_path(&path))
}

/// Which world to read, and where its builds are kept.
#[derive(Clone, Debug, Default, Args)]
#[command(next_help_heading = "World")]
pub struct WorldArguments {
    /// The folder that holds the game's DAT files, or one file in it
    #[arg(long, value_name = "DIR", conflicts_with = "demo")]
    pub dats: Option<PathBuf>,
    /// Take the built-in demo world, which is the default except that `play` first looks for an installed game
    #[arg(long)]
    pub demo: bool,
    /// Where built landblocks are kept [default: the platform's cache folder]
    #[arg(long, value_name = "DIR")]
    pub cache: Option<PathBuf>,
}

/// The options that `play` and `run` pass to the engine.
#[derive(Clone, Debug, Default, Args)]
#[command(next_help_heading = "Engine")]
pub struct EngineArguments {
    /// A preset of radii: low, medium, high or ultra [default: high]
    #[arg(long, value_name = "NAME")]
    pub quality: Option<Quality>,
    /// Radius, in landblocks, inside which everything is loaded (at most 16)
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(0..=i64::from(Radii::NEAR_MAX)))]
    pub near: Option<u32>,
    /// Radius inside which terrain is loaded (at most 48)
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(0..=i64::from(Radii::FAR_MAX)))]
    pub far: Option<u32>,
    /// A TOML file of radii and budgets, which the three options above override
    #[arg(long, value_name = "FILE", value_parser = path())]
    pub profile: Option<PathBuf>,
    /// Frame workers besides the calling thread (0 to 256) [default: by the number of cores]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(0..=i64::from(WORKERS_MAX)))]
    pub workers: Option<u16>,
    /// Listen for Tracy on loopback, at TRACY_PORT or 8086; `run` waits for the viewer
    #[arg(long)]
    pub tracy: bool,
    /// Write a recording of the whole session, for `landfall replay`
    #[arg(long, value_name = "FILE", value_parser = path())]
    pub record: Option<PathBuf>,
    /// Spin for this long in every step of an operation, or once a frame in a job, to prove that a slowdown is seen
    #[arg(long, value_name = "NAME=MICROS")]
    pub slow: Vec<Slowdown>,
}

/// Which server to log in to, and as whom.
#[derive(Clone, Debug, Default, Args)]
#[command(next_help_heading = "Server")]
pub struct ServerArguments {
    /// Log in to this ACE server; the port is 9000 by default
    #[arg(long, value_name = "HOST[:PORT]", conflicts_with = "at")]
    pub server: Option<ServerAddress>,
    /// The account's name. Its password is LANDFALL_PASSWORD, or is asked for
    #[arg(long, value_name = "NAME", requires = "server")]
    pub account: Option<String>,
    /// The character that enters the world [default for `run`: the one played last]
    #[arg(long, value_name = "NAME", requires = "account")]
    pub character: Option<String>,
    /// Make the character if the account lacks it
    #[arg(long, requires = "character")]
    pub create: bool,
    #[arg(skip)]
    pub password: Option<Password>,
}

impl ServerArguments {
    /// `None` if no character is named.
    pub fn choice(&self) -> Option<CharacterChoice> {
        self.character.is_some().then(|| CharacterChoice { name: self.character.clone(), create: self.create })
    }
}

/// The profile in a file, or else the default one.
pub fn load_profile(file: Option<&Path>) -> Result<Profile> {
    file.map_or_else(|| Ok(Profile::default()), Profile::load).or_bad_input()
}

impl EngineArguments {
    pub fn profile(&self) -> Result<Profile> {
        self.override_radii(load_profile(self.profile.as_deref())?)
    }

    /// Applies `--quality`, `--near` and `--far`.
    pub fn override_radii(&self, mut profile: Profile) -> Result<Profile> {
        profile.radii = self.quality.map_or(profile.radii, Quality::radii).with(self.near, self.far).or_bad_input()?;
        Ok(profile)
    }
}

#[derive(Debug, Args)]
pub struct PlayArguments {
    /// Where to log in: /loc text, map coordinates, a landblock id or a name
    #[arg(long, value_name = "PLACE")]
    pub at: Option<String>,
    #[command(flatten)]
    pub world: WorldArguments,
    #[command(flatten)]
    pub engine: EngineArguments,
    #[command(flatten)]
    pub server: ServerArguments,
}

#[derive(Clone, Debug, Default, Args)]
pub struct RunArguments {
    /// A TOML file, or one of tour, fast-travel, portal-storm and crowd
    #[arg(value_parser = path())]
    pub route: PathBuf,
    /// Log in here instead of at the route's start
    #[arg(long, value_name = "PLACE")]
    pub at: Option<String>,
    /// Write report.json, frames.csv, report.html, trace.json, graph.dot and shots here
    #[arg(long, value_name = "DIR", value_parser = path())]
    pub out: Option<PathBuf>,
    /// With --server it is always real
    #[arg(long, value_enum, default_value_t, default_value_if("server", ArgPredicate::IsPresent, "real"))]
    pub clock: ClockChoice,
    /// Report the minimum per frame and per step over this many fresh processes (virtual clock only) [default:
    /// one, and more while the run seems over budget]
    #[arg(long, value_name = "N", overrides_with = "replays", value_parser = value_parser!(u32).range(1..=1000))]
    pub replays: Option<u32>,
    /// [default: auto if the route takes a shot, and otherwise none]
    #[arg(long, value_enum)]
    pub gpu: Option<GpuChoice>,
    /// The size of the picture in pixels
    #[arg(long, value_name = "WxH", default_value_t)]
    pub size: Size,
    #[arg(long, value_enum, default_value_t)]
    pub scheduler: SchedulerChoice,
    /// Make builds and steps fail, come late or come twice, as this seed decides
    #[arg(long, value_name = "SEED")]
    pub faults: Option<u64>,
    #[command(flatten)]
    pub world: WorldArguments,
    #[command(flatten)]
    pub engine: EngineArguments,
    #[command(flatten)]
    pub server: ServerArguments,
}

impl RunArguments {
    /// The command line that plays the same frames again. It leaves out what only the first pass does.
    pub fn for_replay(&self) -> Vec<OsString> {
        let Self { route, at, out: _, clock, replays: _, gpu, size, scheduler, faults, world, engine, server: _ } =
            self;
        let (
            WorldArguments { dats, demo: _, cache },
            EngineArguments { quality, near, far, profile, workers, tracy: _, record: _, slow },
        ) = (world, engine);
        let values = [
            ("clock", Some(word_for(*clock))),
            ("gpu", gpu.map(word_for)),
            ("at", at.clone()),
            ("size", Some(size.to_string())),
            ("scheduler", Some(word_for(*scheduler))),
            ("faults", faults.map(|seed| seed.to_string())),
            ("quality", quality.map(|quality| quality.to_string())),
            ("near", near.map(|radius| radius.to_string())),
            ("far", far.map(|radius| radius.to_string())),
            ("workers", workers.map(|count| count.to_string())),
        ];
        let values = values.into_iter().chain(slow.iter().map(|slow| ("slow", Some(slow.to_string()))));
        let paths = [("dats", dats), ("cache", cache), ("profile", profile)];
        command_line("run", values, &paths, route)
    }
}

#[derive(Clone, Debug, Default, Args)]
pub struct ReplayArguments {
    /// From --record, from F4, or from the capture of a hitch
    #[arg(value_name = "FILE", value_parser = path())]
    pub recording: PathBuf,
    /// Write report.json, frames.csv, report.html, trace.json and graph.dot here
    #[arg(long, value_name = "DIR", value_parser = path())]
    pub out: Option<PathBuf>,
    /// Measure only the frames from A up to B, and stop there. Either may be left out
    #[arg(long, value_name = "A..B")]
    pub frames: Option<Frames>,
    /// Report the minimum per frame and per step over this many fresh processes [default: one, and up to three while a
    /// hitch seems to be ours]
    #[arg(long, value_name = "N", overrides_with = "replays", value_parser = value_parser!(u32).range(1..=1000))]
    pub replays: Option<u32>,
    /// Show it in a window, at the pace at which it was played
    #[arg(long, conflicts_with_all = ["replays", "gpu"])]
    pub watch: bool,
    /// [default: none]
    #[arg(long, value_enum)]
    pub gpu: Option<GpuChoice>,
    /// Spin for this long in every step of an operation, or once a frame in a job
    #[arg(long, value_name = "NAME=MICROS")]
    pub slow: Vec<Slowdown>,
    /// Frame workers besides the calling thread (0 to 256) [default: by the number of cores]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(0..=i64::from(WORKERS_MAX)))]
    pub workers: Option<u16>,
    /// Listen for Tracy on loopback, at TRACY_PORT or 8086, and wait for the viewer before the first measured frame
    #[arg(long)]
    pub tracy: bool,
    #[command(flatten)]
    pub world: WorldArguments,
}

impl ReplayArguments {
    /// The command line that plays the same frames again. It leaves out what only the first pass does.
    pub fn for_replay(&self) -> Vec<OsString> {
        let Self { recording, out: _, frames, replays: _, watch: _, gpu, slow, workers, tracy: _, world } = self;
        let values = [
            ("frames", frames.map(|frames| frames.to_string())),
            ("gpu", gpu.map(word_for)),
            ("workers", workers.map(|count| count.to_string())),
        ];
        let values = values.into_iter().chain(slow.iter().map(|slow| ("slow", Some(slow.to_string()))));
        command_line("replay", values, &[("dats", &world.dats), ("cache", &world.cache)], recording)
    }
}

/// Leaves out each option that has no value.
fn command_line(
    command: &str,
    values: impl Iterator<Item = (&'static str, Option<String>)>,
    paths: &[(&'static str, &Option<PathBuf>)],
    file: &Path,
) -> Vec<OsString> {
    let values = values.map(|(name, value)| (name, value.map(OsString::from)));
    let paths = paths.iter().map(|&(name, path)| (name, path.clone().map(OsString::from)));
    // The `=` and the `--` keep a path that starts with a dash from being read as an option.
    let options = values
        .chain(paths)
        .filter_map(|(name, value)| Some(OsString::from_iter([format!("--{name}=").into(), value?])));
    [command.into()].into_iter().chain(options).chain(["--".into(), file.into()]).collect()
}

/// The frames from `start` up to `end`, which is not one of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Frames {
    pub start: u64,
    pub end: u64,
}

impl fmt::Display for Frames {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}..{}", self.start, self.end)
    }
}

impl FromStr for Frames {
    type Err = &'static str;

    fn from_str(text: &str) -> std::result::Result<Self, Self::Err> {
        let bound = |text: &str, absent| if text.trim().is_empty() { Some(absent) } else { text.trim().parse().ok() };
        text.split_once("..")
            .and_then(|(start, end)| Some(Self { start: bound(start, 0)?, end: bound(end, u64::MAX)? }))
            .filter(|frames| frames.start < frames.end)
            .ok_or("give a first frame and a later one to stop at, as in 5100..5200")
    }
}

/// A choice as it is typed on the command line.
pub fn word_for(choice: impl ValueEnum) -> String {
    choice.to_possible_value().expect("no choice is hidden").get_name().to_owned()
}

#[derive(Debug, Args)]
pub struct GateArguments {
    /// TOML files, built-in names or recordings [default: the built-in routes and a heavy frame]
    #[arg(value_name = "ROUTE", value_parser = path())]
    pub routes: Vec<PathBuf>,
    /// The figures to compare with [default: profiles/baseline.json]
    #[arg(long, value_name = "FILE", value_parser = path())]
    pub baseline: Option<PathBuf>,
    /// Write these routes' present figures to the baseline, and show what has changed
    #[arg(long, conflicts_with_all = ["against", "slow"])]
    pub update: bool,
    /// Also run another build of landfall in turns with this one, and compare each job and operation
    #[arg(long, value_name = "BINARY", value_parser = path())]
    pub against: Option<PathBuf>,
    /// Write gate.md, gate.json, benchmark.json, junit.xml and each route's report here
    #[arg(long, value_name = "DIR", value_parser = path())]
    pub out: Option<PathBuf>,
    /// Spin for this long in every step of an operation, or once a frame in a job, to prove that the gate sees it
    #[arg(long, value_name = "NAME=MICROS")]
    pub slow: Vec<Slowdown>,
    /// A TOML file of radii and budgets
    #[arg(long, value_name = "FILE", value_parser = path())]
    pub profile: Option<PathBuf>,
    #[command(flatten)]
    pub world: WorldArguments,
}

impl GateArguments {
    /// Whether it plays the demo world with the default profile, as the default baseline assumes.
    pub fn is_on_the_default_world(&self) -> bool {
        self.world.dats.is_none() && self.profile.is_none()
    }
}

#[derive(Debug, Args)]
pub struct CompareArguments {
    /// The earlier run's report.json, or its folder
    #[arg(value_name = "A", value_parser = path())]
    pub before: PathBuf,
    /// The later run's
    #[arg(value_name = "B", value_parser = path())]
    pub after: PathBuf,
    /// Print JSON with every row, for scripts
    #[arg(long)]
    pub json: bool,
}

#[derive(Debug, Args)]
pub struct BakeArguments {
    /// Build only the landblocks in view of this place
    #[arg(long, value_name = "PLACE")]
    pub around: Option<String>,
    /// A TOML profile, for the cache's size limit and the Far radius that `--around` covers
    #[arg(long, value_name = "FILE", value_parser = path())]
    pub profile: Option<PathBuf>,
    #[command(flatten)]
    pub world: WorldArguments,
}

#[derive(Debug, Args)]
pub struct InspectArguments {
    #[command(subcommand)]
    pub subject: Subject,
    /// Print JSON, for scripts
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub world: WorldArguments,
}

#[derive(Debug, Subcommand)]
pub enum Subject {
    /// The DAT files, the records in them that do not parse, and the cache
    #[command(after_help = "Example:\n  landfall inspect dats --dats ~/games/ac --records --json")]
    Dats {
        /// List every record's size and CRC-32
        #[arg(long)]
        records: bool,
        /// Also build every landblock and asset, and list what fails. The list holds no game data
        #[arg(long)]
        deep: bool,
    },
    /// What one landblock holds once it is built
    #[command(after_help = "Example:\n  landfall inspect block A9B4")]
    Block {
        /// Four hex digits, such as A9B4
        #[arg(value_name = "XXYY")]
        block: String,
    },
    /// What one record is built into, what that needs, and the memory that it all takes
    #[command(after_help = "Example:\n  landfall inspect asset 02000001")]
    Asset {
        /// Eight hex digits, as a report shows them
        id: String,
    },
    /// A place in all of its forms
    #[command(after_help = "Example:\n  landfall inspect place \"42.1N, 33.6E\"")]
    Place {
        /// /loc text, map coordinates, a landblock id or a name
        #[arg(allow_hyphen_values = true)]
        place: String,
    },
}

#[derive(Debug, Args)]
pub struct DemoWorldArguments {
    /// The folder to write to
    #[arg(value_name = "DIR", value_parser = path())]
    pub folder: PathBuf,
    /// Each seed gives another world [default: that of the built-in demo]
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ClockChoice {
    /// As fast as it can, with the same steps in the same frames on every machine
    #[default]
    Virtual,
    /// Paced at 60 frames a second, as the window is
    Real,
}

impl From<ClockChoice> for ClockKind {
    fn from(choice: ClockChoice) -> Self {
        match choice {
            ClockChoice::Virtual => Self::Virtual,
            ClockChoice::Real => Self::Real,
        }
    }
}

impl From<ClockKind> for ClockChoice {
    fn from(kind: ClockKind) -> Self {
        match kind {
            ClockKind::Virtual => Self::Virtual,
            ClockKind::Real => Self::Real,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum GpuChoice {
    /// The whole renderer, on a backend that draws nothing
    None,
    /// A real adapter, which shots need
    Auto,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum SchedulerChoice {
    /// Spread loading and unloading over frames
    #[default]
    Budgeted,
    /// Build and free inside the frame with no budget, as the original game does
    Sync,
}

impl From<SchedulerChoice> for Mode {
    fn from(choice: SchedulerChoice) -> Self {
        match choice {
            SchedulerChoice::Budgeted => Self::Budgeted,
            SchedulerChoice::Sync => Self::Sync,
        }
    }
}

impl From<Mode> for SchedulerChoice {
    fn from(mode: Mode) -> Self {
        match mode {
            Mode::Budgeted => Self::Budgeted,
            Mode::Sync => Self::Sync,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Size {
    pub width: u32,
    pub height: u32,
}

impl Default for Size {
    fn default() -> Self {
        Self { width: 1280, height: 720 }
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}x{}", self.width, self.height)
    }
}

impl FromStr for Size {
    type Err = String;

    fn from_str(text: &str) -> std::result::Result<Self, String> {
        let side = |text: &str| text.trim().parse().ok().filter(|pixels| (1..=PIXELS_PER_SIDE_MAX).contains(pixels));
        text.split_once(['x', 'X', '\u{d7}'])
            .and_then(|(width, height)| Some(Self { width: side(width)?, height: side(height)? }))
            .ok_or_else(|| format!("give a size such as 1280x720, with 1 to {PIXELS_PER_SIDE_MAX} pixels a side"))
    }
}

/// Real time that is wasted on purpose in every step of one operation, or once a frame in one job.
#[derive(Clone, Debug, PartialEq)]
pub struct Slowdown {
    pub name: String,
    pub spin: Duration,
}

impl fmt::Display for Slowdown {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}={}", self.name, self.spin.as_nanos() as f64 / 1e3)
    }
}

impl FromStr for Slowdown {
    type Err = String;

    fn from_str(text: &str) -> std::result::Result<Self, Self::Err> {
        const FORM: &str = "give a job or an operation from a report, `=`, and up to 1000000 microseconds";
        let (name, micros) = text.split_once('=').ok_or(FORM)?;
        let micros = micros.trim().parse::<f64>().ok().filter(|micros| (0.0..=1e6).contains(micros)).ok_or(FORM)?;
        Ok(Self { name: name.trim().to_owned(), spin: Duration::from_nanos((micros * 1e3).round() as u64) })
    }
}
