//! Says in a few words what took most of a long frame.

use crate::timings::{Timings, costliest_step};

/// An operation is named rather than the job that it runs in, if it takes this share of the frame.
const OPERATION_SHARE_MIN: f32 = 0.25;

impl Timings {
    /// The costliest operation of a frame, or else its longest job. Only the twelve worst frames are known that well.
    pub fn cause_of(&self, frame: usize) -> Option<String> {
        let (_, frame) = self.worst_frames.iter().find(|(number, _)| *number == frame)?;
        let operation = costliest_step(&frame.steps).and_then(|longest| {
            let steps = frame.steps.iter().filter(|step| step.operation == longest.operation);
            let (count, us) = (steps.clone().count(), steps.map(|step| step.us).sum::<f32>());
            let steps = if count == 1 { "one step".to_owned() } else { format!("{count} steps, of which the longest") };
            (us >= OPERATION_SHARE_MIN * frame.row.frame_us)
                .then(|| format!("{us:.0} us in {steps}: {}", longest.location(&self.names, self.terms)))
        });
        operation.or_else(|| {
            // A job can be longer than all the frame's work only by waiting for the GPU.
            let jobs = frame.job_us.iter().filter(|(_, us)| *us <= frame.row.work_us.max(frame.row.frame_us));
            let (name, us) = jobs.max_by(|a, b| a.1.total_cmp(&b.1))?;
            Some(format!("{us:.0} us in the job {}", &self.names[*name]))
        })
    }
}

#[cfg(test)]
mod tests {
    use crate::{Names, Schema, TimingsBuilder, frame::frame_of_steps, schema::TEST_TERMS};

    #[test]
    fn the_cause_is_an_operation_or_else_the_longest_job_that_was_no_wait() {
        let (mut builder, mut names) = (TimingsBuilder::new(Schema::default()), Names::default());
        builder.add(&frame_of_steps(&[100, 9000, 200], &mut names));
        let mut culling = frame_of_steps(&[100], &mut names);
        culling.job_us.extend([(names.intern("cull"), 8000.0), (names.intern("submit"), 50_000.0)]);
        culling.row.frame_us = 8200.0;
        builder.add(&culling);
        let timings = builder.finish(names, TEST_TERMS, 1);
        let steps = "9300 us in 3 steps, of which the longest: lane near, operation publish, tile #7, cursor 1";
        let causes = [0, 1, 2].map(|frame| timings.cause_of(frame));
        assert_eq!(causes.each_ref().map(Option::as_deref), [Some(steps), Some("8000 us in the job cull"), None]);
    }
}
