//! Bilinear resampling.

use super::bitmap::{Bitmap, Texel};

/// What lies beyond an image's edge.
#[derive(Clone, Copy)]
pub(super) enum Edges {
    Clamp,
    Repeat,
}

impl Bitmap {
    pub(super) fn resized(mut self, [to_width, to_height]: [usize; 2], edges: Edges) -> Self {
        while (self.width, self.height) != (to_width, to_height) {
            // Two taps skip texels when they shrink an axis by more than half, so a large image shrinks in stages.
            let (width, height) = (to_width.max(self.width.div_ceil(2)), to_height.max(self.height.div_ceil(2)));
            self = self.with_width(width, edges).with_height(height, edges);
        }
        self
    }

    fn with_width(self, width: usize, edges: Edges) -> Self {
        if width == self.width {
            return self;
        }
        let taps: Vec<Tap> = taps(self.width, width, edges).collect();
        let mut texels = Vec::with_capacity(width * self.height);
        for row in self.texels.chunks_exact(self.width) {
            texels.extend(taps.iter().map(|tap| tap.mix_texels(row[tap.first], row[tap.second])));
        }
        Self { width, texels, ..self }
    }

    fn with_height(self, height: usize, edges: Edges) -> Self {
        if height == self.height {
            return self;
        }
        let row = |y: usize| self.texels[y * self.width..][..self.width].as_flattened();
        let mut texels = vec![[0; 4]; self.width * height];
        for (tap, out) in taps(self.height, height, edges).zip(texels.chunks_exact_mut(self.width)) {
            for ((out, &first), &second) in out.as_flattened_mut().iter_mut().zip(row(tap.first)).zip(row(tap.second)) {
                *out = tap.mix(first, second);
            }
        }
        Self { height, texels, ..self }
    }
}

/// The two source texels around a new texel's centre.
struct Tap {
    first: usize,
    second: usize,
    /// Of the second, out of 256.
    weight: u16,
}

impl Tap {
    fn mix(&self, first: u8, second: u8) -> u8 {
        let sum = u16::from(first).wrapping_mul(256u16.wrapping_sub(self.weight));
        (sum.wrapping_add(u16::from(second).wrapping_mul(self.weight)).wrapping_add(128) >> 8) as u8
    }

    fn mix_texels(&self, first: Texel, second: Texel) -> Texel {
        std::array::from_fn(|channel| self.mix(first[channel], second[channel]))
    }
}

fn taps(from: usize, to: usize, edges: Edges) -> impl Iterator<Item = Tap> {
    let inside = move |index: isize| match edges {
        Edges::Clamp => index.clamp(0, from as isize - 1) as usize,
        Edges::Repeat => index.rem_euclid(from as isize) as usize,
    };
    (0..to).map(move |index| {
        let at = (index as f64 + 0.5) * from as f64 / to as f64 - 0.5;
        let first = at.floor() as isize;
        Tap { first: inside(first), second: inside(first + 1), weight: ((at - at.floor()) * 256.0).round() as u16 }
    })
}
