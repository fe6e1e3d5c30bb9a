//! Gives each character different skin, hair and clothes.

use landfall_space::{Appearance, PaletteId};

/// Of 2 to the power of 64.
const GOLDEN_SECTION: u64 = 0x9E37_79B9_7F4A_7C15;

/// All that a body can wear.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Wardrobe {
    /// The palette that the body's textures were painted with.
    pub palette: PaletteId,
    /// An outfit takes one entry from each list, such as a hat or a colour of hair.
    pub choices: Vec<Vec<Appearance>>,
}

impl Wardrobe {
    /// Outfit 0 has the first of every choice. No outfit comes twice until all have come once. `None` if there is nothing
    /// to choose from.
    pub fn outfit(&self, number: u32) -> Option<Appearance> {
        let lists = self.choices.iter().filter(|list| !list.is_empty());
        let total = lists.clone().map(|list| list.len() as u64).reduce(u64::saturating_mul)?;
        // The choices are the digits of one number. A stride that shares no factor with the total visits every outfit,
        // and one near the golden section of it makes neighbours differ in most choices.
        let golden = ((u128::from(total) * u128::from(GOLDEN_SECTION)) >> 64) as u64;
        let stride = (golden..).find(|&stride| greatest_common_divisor(stride, total) == 1)?;
        let mut digits = (u128::from(number) * u128::from(stride) % u128::from(total)) as u64;

        let mut outfit = Appearance { base_palette: self.palette, ..Appearance::default() };
        for list in lists {
            let (length, digit) = (list.len() as u64, digits % list.len() as u64);
            digits /= length;
            // Shifting each digit by a hash of the later ones keeps outfits distinct, and breaks up the stride's pattern.
            let choice = &list[((digit + (digits.wrapping_mul(GOLDEN_SECTION) >> 32)) % length) as usize];
            outfit.parts.extend(&choice.parts);
            outfit.textures.extend(&choice.textures);
            outfit.colours.extend(&choice.colours);
        }
        Some(outfit)
    }
}

fn greatest_common_divisor(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { greatest_common_divisor(b, a % b) }
}
