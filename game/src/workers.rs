//! The number of frame workers that the user has asked for.

use anyhow::{Result, bail};

/// The engine makes do with the threads that the system allows. That is right unless `--workers` has named a number.
pub fn check(asked: Option<usize>, started: usize) -> Result<()> {
    match asked {
        Some(asked) if started < asked => {
            bail!("the system refuses to start {asked} workers; give fewer with --workers, or leave it out")
        }
        _ => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_number_that_was_asked_for_must_be_reached() {
        assert!(check(None, 0).is_ok() && check(Some(3), 3).is_ok());
        assert!(check(Some(256), 17).unwrap_err().to_string().contains("refuses to start 256"));
    }
}
