//! Numbers that are checked against a range as they are read, so that an error points at the number.

use serde::{
    Deserialize, Deserializer,
    de::{Error, Visitor},
};
use std::{fmt, ops::RangeInclusive};

/// Reads a number that must lie in `range`. NaN is always refused. `what` names the number in the message.
pub(crate) fn within<'de, D: Deserializer<'de>>(
    deserializer: D,
    what: &str,
    range: RangeInclusive<f64>,
) -> Result<f64, D::Error> {
    let number = deserializer.deserialize_f64(Number)?;
    let refusal = || format!("{what} must be from {} to {}, not {number}", range.start(), range.end());
    if range.contains(&number) { Ok(number) } else { Err(D::Error::custom(refusal())) }
}

/// Takes an integer or a decimal, and asks for "a number" where serde would ask for an `f64`.
struct Number;

impl Visitor<'_> for Number {
    type Value = f64;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a number")
    }

    fn visit_f64<E>(self, number: f64) -> Result<f64, E> {
        Ok(number)
    }

    fn visit_i64<E>(self, number: i64) -> Result<f64, E> {
        Ok(number as f64)
    }
}

/// A whole number from `MIN` to `MAX`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Integer<const MIN: u32, const MAX: u32>(pub(crate) u32);

impl<'de, const MIN: u32, const MAX: u32> Deserialize<'de> for Integer<MIN, MAX> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let number = within(deserializer, "this number", MIN.into()..=MAX.into())?;
        if number.fract() != 0.0 {
            return Err(D::Error::custom(format!("this number must be whole, not {number}")));
        }
        Ok(Self(number as u32))
    }
}
