//! Compares two builds job by job and operation by operation, on a machine that is too noisy to time them apart.
//!
//! A shared machine's speed varies by a fifth within one second, so two replays that follow each other meet different
//! conditions. In a **round** of a race both builds replay the run at once, taking turns frame by frame, and meet the
//! same conditions. Rounds are played until the differences are clear of the noise.

use crate::{
    error::Result,
    frame::{FrameRecord, StepLocation, StepTime},
    names::{Name, Names},
    replay::Turns,
    schema::Terms,
};
use serde::de::DeserializeOwned;
use std::{collections::BTreeMap, fmt, ops::RangeInclusive, process::Command};

/// A time of more than this multiple of its median was interrupted, and is capped there when noise is estimated.
const INTERRUPTED: f32 = 2.0;
/// How many standard errors make a difference certain.
const STANDARD_ERRORS: f64 = 3.0;

/// What counts as slower, and how long to look for it.
#[derive(Clone, Debug)]
pub struct RaceLimits {
    /// A job or operation may lose this fraction of its time over the run...
    pub loss_fraction: f64,
    /// ...or this much, whichever is more. That is its allowance.
    pub loss_us: f64,
    /// The race ends early only when it is certain that nothing has lost this many allowances.
    pub must_catch: f64,
    /// A pass takes at least the first number of rounds, and a failure takes the last.
    pub rounds: RangeInclusive<u32>,
}

impl RaceLimits {
    fn allowance_us(&self, theirs: &Total) -> f64 {
        (theirs.us * self.loss_fraction).max(self.loss_us)
    }
}

/// How one build's replay in a round ended.
pub struct Played<T> {
    pub frames: usize,
    pub outcome: T,
}

pub struct RaceResult {
    pub rounds: u32,
    /// Our time in all jobs over theirs.
    pub jobs_ratio: f64,
    /// Likewise in all operations.
    pub operations_ratio: f64,
    /// The greatest first.
    pub slowdowns: Vec<Slowdown>,
}

/// Something that takes longer over the run in our build than its allowance lets it.
pub struct Slowdown {
    /// As in "job cull" or "all operations".
    pub name: String,
    pub us: f64,
    pub their_us: f64,
    pub limit_us: f64,
    /// The frame in which it takes longest, and an operation's longest step there. A sum of several has neither.
    pub longest: Option<(usize, Option<StepLocation>)>,
}

impl fmt::Display for Slowdown {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { name, us, their_us, limit_us, longest } = self;
        match longest {
            Some((frame, Some(step))) => write!(f, "{name} (longest in frame {frame}, {step})")?,
            Some((frame, None)) => write!(f, "{name} (longest in frame {frame})")?,
            None => write!(f, "{name}")?,
        }
        let percent = (us / their_us - 1.0) * 100.0;
        write!(f, ": {us:.0} us, {percent:.0}% more than {their_us:.0} us and past the limit of {limit_us:.0} us")
    }
}

/// The rounds so far between our build and theirs. Every pair in its interface is in that order.
#[derive(Default)]
pub struct Race {
    builds: [BuildTimes; 2],
    names: Names,
    rounds: u32,
}

impl Race {
    /// Plays each command as a [replay](crate::replay). `None` if `should_stop` ended the round.
    /// After that, or after an error, the race cannot go on.
    pub fn play_round<T: DeserializeOwned>(
        &mut self,
        commands: [Command; 2],
        should_stop: impl Fn() -> bool,
    ) -> Option<[Result<Played<T>>; 2]> {
        // The build that goes first copies memory a few percent more slowly, so they alternate.
        let order = if self.rounds.is_multiple_of(2) { [0, 1] } else { [1, 0] };
        let mut commands = commands.map(Some);
        let mut contestants = order.map(|build| {
            let turns = Turns::start(commands[build].take().expect("each build plays once"));
            Contestant { build, turns, frames: 0, end: None }
        });
        while contestants.iter().any(Contestant::is_playing) {
            if should_stop() {
                return None;
            }
            contestants.iter_mut().for_each(|contestant| contestant.take_turn(&mut self.builds[contestant.build]));
        }
        self.rounds += 1;
        contestants.sort_by_key(|contestant| contestant.build);
        Some(contestants.map(|contestant| {
            let ending = contestant.turns?.finish::<T>(contestant.end.unwrap_or(Ok(())))?;
            self.names.extend(&ending.names);
            Ok(Played { frames: contestant.frames, outcome: ending.outcome })
        }))
    }

    /// `None` while more rounds are needed.
    pub fn result(&self, limits: &RaceLimits, terms: Terms) -> Option<RaceResult> {
        // Each build must have gone first equally often.
        if self.rounds < *limits.rounds.start() || !self.rounds.is_multiple_of(2) {
            return None;
        }
        let [ours, theirs] = self.builds.each_ref().map(BuildTimes::totals);
        let pairs = ours.iter().filter_map(|(timed, ours)| Some((*timed, ours, theirs.get(timed)?)));
        let (mut slowdowns, mut could_hide_one) = (Vec::new(), false);
        for (timed, ours, theirs) in pairs {
            let allowance_us = limits.allowance_us(theirs);
            let at_worst_us = ours.us + STANDARD_ERRORS * ours.error_against(theirs);
            could_hide_one |= at_worst_us > theirs.us + limits.must_catch * allowance_us;
            if ours.us > theirs.us + allowance_us {
                let located = |step: StepTime| step.location(&self.names, terms);
                slowdowns.push(Slowdown {
                    name: timed.name(&self.names),
                    us: ours.us,
                    their_us: theirs.us,
                    limit_us: theirs.us + allowance_us,
                    longest: ours.longest.map(|(frame, step)| (frame, step.map(located))),
                });
            }
        }
        slowdowns.sort_by(|a, b| (b.us / b.their_us).total_cmp(&(a.us / a.their_us)));
        let ratio = |sum| ours.get(&sum).zip(theirs.get(&sum)).map_or(1.0, |(ours, theirs)| ours.us / theirs.us);
        let is_over = self.rounds >= *limits.rounds.end() || (slowdowns.is_empty() && !could_hide_one);
        is_over.then(|| RaceResult {
            rounds: self.rounds,
            jobs_ratio: ratio(Timed::AllJobs),
            operations_ratio: ratio(Timed::AllOperations),
            slowdowns,
        })
    }
}

/// One build's replay in one round.
struct Contestant {
    build: usize,
    turns: Result<Turns>,
    frames: usize,
    /// How its frames ended, once they have.
    end: Option<Result<()>>,
}

impl Contestant {
    fn is_playing(&self) -> bool {
        self.turns.is_ok() && self.end.is_none()
    }

    fn take_turn(&mut self, times: &mut BuildTimes) {
        let (Ok(turns), None) = (&mut self.turns, &self.end) else { return };
        match turns.next_frame() {
            Ok(Some(frame)) => {
                times.add(self.frames, &frame);
                self.frames += 1;
            }
            end => self.end = Some(end.map(drop)),
        }
    }
}

/// Something that is compared. Work may move from one job or operation to another, so the sums are compared too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Timed {
    Job(Name),
    Operation(Name),
    AllJobs,
    AllOperations,
}

impl Timed {
    fn name(self, names: &Names) -> String {
        match self {
            Self::Job(name) => format!("job {}", &names[name]),
            Self::Operation(name) => format!("operation {}", &names[name]),
            Self::AllJobs => "all jobs".to_owned(),
            Self::AllOperations => "all operations".to_owned(),
        }
    }
}

/// For each job and operation of one build, the frames in which it ran.
#[derive(Default)]
struct BuildTimes(BTreeMap<Timed, BTreeMap<usize, Samples>>);

/// One job or operation in one frame.
struct Samples {
    /// In each round.
    us: Vec<f32>,
    longest_step: Option<StepTime>,
}

impl BuildTimes {
    fn add(&mut self, number: usize, frame: &FrameRecord) {
        let mut operations = BTreeMap::<Name, (f32, StepTime)>::new();
        for step in &frame.steps {
            let (us, longest) = operations.entry(step.operation).or_insert((0.0, *step));
            *us += step.us;
            if step.us > longest.us {
                *longest = *step;
            }
        }
        let jobs = frame.job_us.iter().map(|&(name, us)| (Timed::Job(name), us, None));
        let operations = operations.into_iter().map(|(name, (us, step))| (Timed::Operation(name), us, Some(step)));
        for (timed, us, longest_step) in jobs.chain(operations) {
            let frames = self.0.entry(timed).or_default();
            frames.entry(number).or_insert(Samples { us: Vec::new(), longest_step }).us.push(us);
        }
    }

    fn totals(&self) -> BTreeMap<Timed, Total> {
        let mut totals = BTreeMap::<_, Total>::new();
        for (&timed, frames) in &self.0 {
            let sum = if matches!(timed, Timed::Job(_)) { Timed::AllJobs } else { Timed::AllOperations };
            let (sum, mut total, mut longest_us) = (totals.entry(sum).or_default(), Total::default(), 0.0);
            for (&number, samples) in frames {
                let median_us = median(&samples.us);
                total.add(median_us, samples);
                sum.add(median_us, samples);
                if median_us > longest_us {
                    (longest_us, total.longest) = (median_us, Some((number, samples.longest_step)));
                }
            }
            totals.insert(timed, total);
        }
        totals
    }
}

/// A time over the whole run.
#[derive(Default)]
struct Total {
    /// The sum of each frame's median. Minima would drop interruptions as well, but they favour whichever build had
    /// one lucky round.
    us: f64,
    /// The sum in each round, with interruptions capped.
    rounds_us: Vec<f64>,
    longest: Option<(usize, Option<StepTime>)>,
}

impl Total {
    fn add(&mut self, median_us: f32, samples: &Samples) {
        self.us += f64::from(median_us);
        self.rounds_us.resize(self.rounds_us.len().max(samples.us.len()), 0.0);
        for (sum, us) in self.rounds_us.iter_mut().zip(&samples.us) {
            *sum += f64::from(us.min(INTERRUPTED * median_us));
        }
    }

    /// The standard error of the difference between two totals from the same rounds.
    fn error_against(&self, other: &Self) -> f64 {
        /// The standard error of a median, over that of a mean.
        const MEDIAN_FACTOR: f64 = 1.25;
        let differences: Vec<_> =
            self.rounds_us.iter().zip(&other.rounds_us).map(|(ours, theirs)| ours - theirs).collect();
        let count = differences.len() as f64;
        let mean = differences.iter().sum::<f64>() / count;
        let variance = differences.iter().map(|difference| (difference - mean).powi(2)).sum::<f64>() / (count - 1.0);
        MEDIAN_FACTOR * (variance / count).sqrt()
    }
}

/// The lower of the two, where there are two.
fn median(samples: &[f32]) -> f32 {
    *samples.to_vec().select_nth_unstable_by((samples.len() - 1) / 2, f32::total_cmp).1
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{frame::frame_of_steps, schema::TEST_TERMS};

    const LIMITS: RaceLimits = RaceLimits { loss_fraction: 0.1, loss_us: 200.0, must_catch: 1.5, rounds: 6..=40 };

    /// A race of one frame with one step, whose time in each build swings by `noise` around `us`.
    fn race(rounds: u32, builds: [(f64, f64); 2]) -> Option<RaceResult> {
        let mut race = Race { rounds, ..Race::default() };
        for sign in [1.0, 0.0, -1.0, 0.0].into_iter().cycle().take(rounds as usize) {
            for (times, (us, noise)) in race.builds.iter_mut().zip(builds) {
                times.add(0, &frame_of_steps(&[(us * (1.0 + sign * noise)).round() as u64], &mut race.names));
            }
        }
        race.result(&LIMITS, TEST_TERMS)
    }

    #[test]
    fn neither_an_interruption_nor_a_lucky_round_moves_a_total() {
        let (mut times, mut names) = (BuildTimes::default(), Names::default());
        for round in [[[10, 20], [4000, 1]], [[6, 12], [3, 1]], [[10, 900], [5, 1]]] {
            for (number, steps) in round.iter().enumerate() {
                times.add(number, &frame_of_steps(steps, &mut names));
            }
        }
        let totals = times.totals();
        let total = &totals[&Timed::Operation(names.intern("publish"))];
        assert_eq!((total.us, &total.rounds_us[..]), (36.0, &[42.0, 22.0, 66.0][..]));
        assert_eq!(totals[&Timed::AllOperations].us, 36.0);
    }

    #[test]
    fn a_slowdown_is_named_after_the_last_round_unless_it_is_too_small_to_measure() {
        let slowdowns = |rounds, ours, theirs| Some(race(rounds, [(ours, 0.0), (theirs, 0.0)])?.slowdowns);
        assert!(slowdowns(6, 109_000.0, 100_000.0).unwrap().is_empty());
        assert!(slowdowns(6, 1190.0, 1000.0).unwrap().is_empty());
        assert!(slowdowns(38, 115_000.0, 100_000.0).is_none());
        let named = "operation publish (longest in frame 0, lane near, operation publish, tile #7, cursor 0): \
            115000 us, 15% more than 100000 us and past the limit of 110000 us";
        assert!(slowdowns(40, 115_000.0, 100_000.0).unwrap().iter().any(|slowdown| slowdown.to_string() == named));
    }

    #[test]
    fn a_race_goes_on_while_its_noise_could_hide_a_slowdown_unless_both_builds_met_that_noise() {
        let is_over = |ours, theirs| race(8, [(102_000.0, ours), (100_000.0, theirs)]).is_some();
        assert_eq!([is_over(0.05, 0.0), is_over(0.3, 0.0), is_over(0.3, 0.3)], [true, false, true]);
    }
}
