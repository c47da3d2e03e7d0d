//! Telling how alike two texts are without keeping either.
//!
//! A sketch is a MinHash of a text's four-byte pieces, cut to one byte for each of 64 hashes. Two
//! sketches agree in about the share of places that the texts have pieces in common.

use super::story::normalise;

pub const PLACES: usize = 64;

/// Stored rankers depend on these values.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sketch(pub [u8; PLACES]);

/// MurmurHash3's finaliser.
const fn mix(mut value: u32) -> u32 {
    value = (value ^ value >> 16).wrapping_mul(0x85eb_ca6b);
    value = (value ^ value >> 13).wrapping_mul(0xc2b2_ae35);
    value ^ value >> 16
}

/// Odd numbers. Multiplying by each orders the pieces in another way.
const MULTIPLIERS: [u32; PLACES] = {
    let (mut multipliers, mut place) = ([0; PLACES], 0);
    while place < PLACES {
        multipliers[place] = mix(place as u32 + 1) | 1;
        place += 1;
    }
    multipliers
};

impl Sketch {
    pub fn of(text: &str) -> Self {
        let mut lowest = [u32::MAX; PLACES];
        for piece in format!("  {} ", normalise(text)).as_bytes().array_windows() {
            let piece = mix(u32::from_le_bytes(*piece));
            for (lowest, multiplier) in lowest.iter_mut().zip(MULTIPLIERS) {
                *lowest = piece.wrapping_mul(multiplier).min(*lowest);
            }
        }
        Self(lowest.map(|hash| mix(hash) as u8))
    }

    /// The number of places in which the two agree.
    pub fn likeness(&self, other: &Self) -> u8 {
        self.0.iter().zip(&other.0).map(|(a, b)| u8::from(a == b)).sum()
    }

    /// Keys for an index. Two texts that are half alike share at least one, 94 times in 100.
    pub fn keys(&self) -> impl Iterator<Item = u32> {
        let bands = (0..).zip(self.0.as_chunks().0);
        bands.map(|(band, &[a, b, c])| u32::from_le_bytes([band, a, b, c]))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn likeness_falls_with_the_size_of_the_change() {
        let original = Sketch::of("Nine quiet ways that a small town rebuilt its flooded library");
        let likeness = |text| original.likeness(&Sketch::of(text));
        assert_eq!(likeness("NINE quiet ways, that a small town rebuilt its flooded library!"), 64);
        assert!(likeness("Ten quiet ways that a small town rebuilt its flooded library") > 48);
        assert!(likeness("A small bakery opens in town") < 16);
    }
}
