//! The time of each job and operation in sixteen slices of a run, from which two runs can be compared.
//!
//! A total alone cannot tell a slower job from a slower machine, or from one long interruption. A slice holds the
//! **typical** time: the number of samples times their geometric mean, which an interruption hardly moves. The longest
//! sample is left out of the mean, and a slice with only a few has no typical time, since those may all be interrupted.

use crate::{
    frame::FrameRecord,
    names::{Name, Names},
};
use serde::{Deserialize, Serialize, Serializer, ser::Error as _};
use std::collections::BTreeMap;

pub(crate) const SLICES: usize = 16;
/// The length of a run is not known in advance, so it is summed in up to this many parts, which merge in pairs when
/// they run out. Slices are made of whole parts.
const PARTS_MAX: usize = 16 * SLICES;
/// Added to each sample, since the logarithm of one that is as short as a reading of the clock is mostly noise.
const FLOOR_US: f64 = 0.2;
const SAMPLES_MIN: f64 = 4.0;

/// What a run spent on each job and operation.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Times {
    #[serde(serialize_with = "on_one_line")]
    pub(crate) frames: Time,
    #[serde(serialize_with = "one_line_each")]
    pub(crate) jobs: BTreeMap<String, Time>,
    #[serde(serialize_with = "one_line_each")]
    pub(crate) operations: BTreeMap<String, Time>,
    /// Such as the worst frame and the GPU's median, by their names in a comparison.
    #[serde(default)]
    pub(crate) quantiles_us: BTreeMap<String, f32>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Time {
    pub total_us: f64,
    pub typical_us: [f32; SLICES],
}

impl Times {
    pub(crate) fn all_jobs(&self) -> Time {
        self.jobs.values().fold(Time::default(), |sum, job| Time {
            total_us: sum.total_us + job.total_us,
            typical_us: std::array::from_fn(|slice| sum.typical_us[slice] + job.typical_us[slice]),
        })
    }
}

pub(crate) fn to_a_tenth(us: f64) -> f64 {
    (us * 10.0).round() / 10.0
}

/// Keeps an indented file short.
fn on_one_line<S: Serializer>(time: &Time, serializer: S) -> Result<S::Ok, S::Error> {
    serde_json::value::to_raw_value(time).map_err(S::Error::custom)?.serialize(serializer)
}

fn one_line_each<S: Serializer>(times: &BTreeMap<String, Time>, serializer: S) -> Result<S::Ok, S::Error> {
    #[derive(Serialize)]
    struct Line<'a>(#[serde(serialize_with = "on_one_line")] &'a Time);
    serializer.collect_map(times.iter().map(|(name, time)| (name, Line(time))))
}

#[derive(Default)]
pub(crate) struct TimesBuilder {
    frame_count: usize,
    /// A part has two to the power of this many frames.
    doublings: u32,
    frames: Parts,
    jobs: BTreeMap<Name, Parts>,
    operations: BTreeMap<Name, Parts>,
}

impl TimesBuilder {
    pub fn add(&mut self, frame: &FrameRecord) {
        if self.frame_count >> self.doublings == PARTS_MAX {
            self.doublings += 1;
            self.jobs.values_mut().chain(self.operations.values_mut()).chain([&mut self.frames]).for_each(Parts::merge);
        }
        let part = self.frame_count >> self.doublings;
        self.frame_count += 1;
        self.frames.add(part, frame.row.frame_us);
        frame.job_us.iter().for_each(|&(name, us)| self.jobs.entry(name).or_default().add(part, us));
        frame.steps.iter().for_each(|step| self.operations.entry(step.operation).or_default().add(part, step.us));
    }

    pub fn finish(&self, names: &Names, quantiles_us: BTreeMap<String, f32>) -> Times {
        let count = self.frames.samples.len();
        let named = |all: &BTreeMap<Name, Parts>| {
            all.iter().map(|(&name, parts)| (names[name].to_owned(), parts.time(count))).collect()
        };
        Times {
            frames: self.frames.time(count),
            jobs: named(&self.jobs),
            operations: named(&self.operations),
            quantiles_us,
        }
    }
}

#[derive(Default)]
struct Parts {
    total_us: f64,
    samples: Vec<Samples>,
}

#[derive(Clone, Copy, Default)]
struct Samples {
    count: f64,
    log_sum: f64,
    longest_us: f64,
}

impl Samples {
    fn plus(self, other: &Self) -> Self {
        let longest_us = self.longest_us.max(other.longest_us);
        Self { count: self.count + other.count, log_sum: self.log_sum + other.log_sum, longest_us }
    }

    fn typical_us(self) -> f64 {
        let Self { count, log_sum, longest_us } = self;
        if count < SAMPLES_MIN { 0.0 } else { count * ((log_sum - longest_us.ln()) / (count - 1.0)).exp() }
    }
}

impl Parts {
    fn add(&mut self, part: usize, us: f32) {
        self.total_us += f64::from(us);
        self.samples.resize(part + 1, Samples::default());
        let us = f64::from(us) + FLOOR_US;
        self.samples[part] = self.samples[part].plus(&Samples { count: 1.0, log_sum: us.ln(), longest_us: us });
    }

    fn merge(&mut self) {
        self.samples = self.samples.chunks(2).map(|pair| pair.iter().fold(Samples::default(), Samples::plus)).collect();
    }

    /// The run has `part_count` parts.
    fn time(&self, part_count: usize) -> Time {
        let mut slices = [Samples::default(); SLICES];
        for (part, samples) in self.samples.iter().enumerate() {
            let slice = &mut slices[part * SLICES / part_count];
            *slice = slice.plus(samples);
        }
        let typical = |samples: Samples| to_a_tenth(samples.typical_us()) as f32;
        Time { total_us: to_a_tenth(self.total_us), typical_us: slices.map(typical) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::frame::frame_of_steps;

    #[test]
    fn a_slice_is_a_sixteenth_of_the_run_and_an_interruption_does_not_move_it() {
        let (mut builder, mut names) = (TimesBuilder::default(), Names::default());
        for frame in 0..1600 {
            let steps: &[u64] = match frame {
                50 => &[8000],
                ..400 => &[10],
                450 => &[80_000, 70_000, 2],
                _ => &[],
            };
            builder.add(&frame_of_steps(steps, &mut names));
        }
        let times = builder.finish(&names, BTreeMap::new());
        let Time { total_us, typical_us } = times.operations["publish"];
        assert_eq!((total_us, &typical_us[..6]), (161_992.0, &[1060.8, 979.2, 1060.8, 979.2, 0.0, 0.0][..]));
        assert_eq!(serde_json::from_str::<Times>(&serde_json::to_string_pretty(&times).unwrap()).unwrap(), times);
    }
}
