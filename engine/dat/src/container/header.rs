//! A file's header, and the constants of its layout.

/// The header's fields follow some free text and a journal, neither of which a reader needs.
pub const HEADER_OFFSET: usize = 0x140;
pub const HEADER_END: usize = 0x190;
pub const MAGIC: u32 = 0x5442;
/// The subset that tells the high-resolution file from the portal file.
pub const HIGHRES_SUBSET: u32 = u32::from_le_bytes(*b"HiFi");
/// Each block opens with the offset of the next.
pub const LINK_BYTES: usize = 4;

plain! {
    pub struct Header {
        pub magic: u32,
        pub block_size: u32,
        pub file_size: u32,
        pub data_set: u32,
        pub subset: u32,
        pub first_free: u32,
        pub last_free: u32,
        pub free_count: u32,
        pub root: u32,
    }
}
