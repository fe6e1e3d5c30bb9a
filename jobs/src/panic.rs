use std::panic::{AssertUnwindSafe, catch_unwind};

/// A job panicked. What it was writing may be half changed, as after any caught panic.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("job `{job}` panicked: {message}")]
#[non_exhaustive]
pub struct JobPanic {
    /// The job's name.
    pub job: &'static str,
    /// The panic's message.
    pub message: String,
}

/// Runs code that belongs to the job that `job` names, and returns its panic as an error.
#[inline]
pub(crate) fn catch_panic<T>(job: impl FnOnce() -> &'static str, code: impl FnOnce() -> T) -> Result<T, JobPanic> {
    catch_unwind(AssertUnwindSafe(code)).map_err(|payload| describe(job(), payload))
}

#[cold]
fn describe(job: &'static str, payload: Box<dyn std::any::Any + Send>) -> JobPanic {
    let text = payload.downcast_ref::<&str>().copied().or_else(|| payload.downcast_ref::<String>().map(String::as_str));
    let message = text.unwrap_or("(not a text)").to_owned();
    // A payload is the job's own value, so dropping it can panic too.
    if let Err(second) = catch_unwind(AssertUnwindSafe(|| drop(payload))) {
        std::mem::forget(second);
    }
    JobPanic { job, message }
}
