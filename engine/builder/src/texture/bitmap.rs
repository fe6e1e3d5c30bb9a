//! An image while it is being turned into a texture.

pub(super) type Texel = [u8; 4];

/// At least one texel each way, in rows from the top.
#[derive(Clone)]
pub(super) struct Bitmap {
    pub width: usize,
    pub height: usize,
    pub texels: Vec<Texel>,
}
