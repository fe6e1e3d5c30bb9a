//! Which squares of a grid a query covers.

use glam::{Vec2, Vec2Swizzles, Vec4};

/// A range counts as this much longer at both ends, in squares, which is more than the rounding below can take off it.
const MARGIN: f32 = 1e-4;
/// Adding this to a number from 0.5 to 255.5 leaves its whole part in the lowest byte of the sum, since an `f32` above
/// 2^23 has no fraction. It is one instruction, where `floor` and four casts are dozens.
const FLOOR_TO_LOW_BYTE: f32 = (1 << 23) as f32 - 0.5;

/// The column and row of the square under each of two points, held to `0..=last`. The points are in metres from the
/// corner of square `start`, and a square is `side` metres wide.
#[inline]
pub(super) fn squares_under(from: Vec2, to: Vec2, start: Vec2, side: f32, last: u8) -> [[u8; 2]; 2] {
    let points = Vec4::new(from.x, from.y, to.x, to.y);
    let outwards = Vec4::splat(MARGIN).copysign(Vec4::from((to - from, to - from))) * Vec4::new(-1.0, -1.0, 1.0, 1.0);
    let squares = points * side.recip() + (start.xyxy() + outwards);
    let held = squares.max(Vec4::splat(0.5)).min(Vec4::splat(f32::from(last) + 0.5));
    let [a, b, c, d] = (held + FLOOR_TO_LOW_BYTE).to_array().map(|sum| sum.to_bits() as u8);
    [[a, b], [c, d]]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_range_holds_the_squares_of_both_points_and_at_most_a_margin_more() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..20_000 {
            // Most points lie on an edge, or within a millimetre of one.
            let mut metres = || rng.i32(-3..=3) as f32 * 192.0 + rng.choice([0.0, 1e-3, -1e-3, 1e-5, 50.0]).unwrap();
            let (from, to, start) = (metres(), metres(), rng.choice([0, 1, 100, 253, 254_u8]).unwrap());
            let [[first, _], [last, _]] =
                squares_under(Vec2::X * from, Vec2::X * to, Vec2::splat(start.into()), 192.0, 254);
            let exact = |metres: f32| ((f64::from(metres) / 192.0).floor() + f64::from(start)).clamp(0.0, 254.0) as u8;
            let ((low, high), (min, max)) =
                (if from <= to { (first, last) } else { (last, first) }, (from.min(to), from.max(to)));
            assert!((exact(min - 0.05)..=exact(min)).contains(&low), "{from} to {to} from {start}");
            assert!((exact(max)..=exact(max + 0.05)).contains(&high), "{from} to {to} from {start}");
        }
    }
}
