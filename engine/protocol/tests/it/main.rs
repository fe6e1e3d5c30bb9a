mod connection;
mod layouts;
mod limits;
mod packets;
mod pair;
mod random;

/// Bytes written as a list of numbers, each in its own type's size, and of byte strings.
#[macro_export]
macro_rules! bytes {
    ($($part:expr),* $(,)?) => { [$($crate::Part::bytes($part)),*].concat() };
}

trait Part {
    fn bytes(self) -> Vec<u8>;
}

macro_rules! parts {
    ($($type:ty),*) => {$(
        impl Part for $type {
            fn bytes(self) -> Vec<u8> {
                self.to_le_bytes().into()
            }
        }
    )*};
}

// A number without a suffix is an `i32`, or an `f32` if it has a point.
parts!(u8, u16, u32, i32, u64, f32);

impl<T: AsRef<[u8]> + ?Sized> Part for &T {
    fn bytes(self) -> Vec<u8> {
        self.as_ref().into()
    }
}
