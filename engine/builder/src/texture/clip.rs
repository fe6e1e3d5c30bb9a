//! Corrections for clip maps, whose texels are either drawn or holes: no dark fringes, and no thinning with distance.

use super::bitmap::{Bitmap, Texel};

/// The least alpha that is drawn in the first level.
const NEAR_CUT: u8 = 200;
/// The same in the smaller levels. Filtering mixes holes into most of their pixels, and the game's cut would leave few.
pub(super) const FAR_CUT: usize = 128;

impl Bitmap {
    /// Paints each hole like the texels beside it. Filtering blends a hole's colour into the edge, and holes are
    /// stored black or in a key colour.
    pub(super) fn paint_holes(&mut self) {
        let Some(overall) = mean_visible(self.texels.iter()) else { return };
        let (width, height) = (self.width, self.height);
        for y in 0..height {
            for x in 0..width {
                if self.texels[y * width + x][3] == 0 {
                    let columns = x.saturating_sub(1)..width.min(x + 2);
                    let rows = y.saturating_sub(1)..height.min(y + 2);
                    let around = rows.flat_map(|y| &self.texels[y * width..][columns.clone()]);
                    self.texels[y * width + x] = mean_visible(around).unwrap_or(overall);
                }
            }
        }
    }
}

/// The mean colour of the texels that are not holes, with an alpha of zero.
fn mean_visible<'a>(texels: impl Iterator<Item = &'a Texel>) -> Option<Texel> {
    let add = |[r, g, b, count]: [u64; 4], &[red, green, blue, _]: &Texel| {
        [r + u64::from(red), g + u64::from(green), b + u64::from(blue), count + 1]
    };
    let [red, green, blue, count] = texels.filter(|texel| texel[3] > 0).fold([0; 4], add);
    (count > 0).then(|| [(red / count) as u8, (green / count) as u8, (blue / count) as u8, 0])
}

impl Bitmap {
    /// Takes all alpha from the texels that are below the cut, and returns the share of the others.
    pub(super) fn clear_holes(&mut self) -> f32 {
        self.texels.iter_mut().for_each(|texel| texel[3] *= u8::from(texel[3] >= NEAR_CUT));
        self.texels.iter().filter(|texel| texel[3] > 0).count() as f32 / self.texels.len() as f32
    }

    /// Scales a smaller level's alpha so that this share of it is drawn. Plain averages of thin twigs all fall below the
    /// cut, and a distant tree would be bare.
    pub(super) fn keep_coverage(&mut self, share: f32) {
        let cut = alpha_of_rank(&self.texels, (share * self.texels.len() as f32).ceil() as usize);
        // A level that keeps its coverage anyway is left alone: lowering alpha would thin a blended surface.
        if cut < FAR_CUT {
            let scaled: [u8; 256] = std::array::from_fn(|alpha| (alpha * FAR_CUT / cut).min(255) as u8);
            self.texels.iter_mut().for_each(|texel| texel[3] = scaled[usize::from(texel[3])]);
        }
    }
}

/// The highest alpha, from 1, that at least `rank` texels reach.
fn alpha_of_rank(level: &[Texel], rank: usize) -> usize {
    let mut counts = [0; 256];
    level.iter().for_each(|texel| counts[usize::from(texel[3])] += 1);
    let mut reached = 0;
    let is_enough = |&alpha: &usize| {
        reached += counts[alpha];
        reached >= rank
    };
    (1..256).rev().find(is_enough).unwrap_or(1)
}
