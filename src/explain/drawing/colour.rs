//! Colours that keep their order for colour-blind readers.

use itertools::Itertools;

/// Evenly spaced colours, between which the rest are blended.
#[derive(Clone, Copy)]
pub(super) struct Palette(&'static [u32]);

/// Viridis, by van der Walt and Smith.
pub(super) const VALUES: Palette = Palette(&[
    0x440154, 0x472d7b, 0x3b528b, 0x2c728e, 0x21918c, 0x28ae80, 0x5ec962, 0xaddc30, 0xfde725,
]);

/// Brewer's red and blue, with white for no error.
pub(super) const ERRORS: Palette =
    Palette(&[0x2166ac, 0x67a9cf, 0xd1e5f0, 0xf7f7f7, 0xfddbc7, 0xef8a62, 0xb2182b]);

/// Odd, so that one shade is centred on the middle of the scale.
pub(super) const SHADES: usize = 63;

/// The shade for a share of the scale.
pub(super) fn shade(share: f64) -> usize {
    ((share * SHADES as f64) as usize).min(SHADES - 1)
}

impl Palette {
    pub fn colour(self, shade: usize) -> String {
        let place = (shade * (self.0.len() - 1)) as f64 / (SHADES - 1) as f64;
        let [from, to] = [place.floor(), place.ceil()].map(|at| self.0[at as usize].to_be_bytes());
        let blend = |channel: usize| {
            let (from, to) = (f64::from(from[channel]), f64::from(to[channel]));
            format!("{:02x}", (from + (to - from) * place.fract()).round() as u8)
        };
        format!("#{}", (1..4).map(blend).join(""))
    }
}
