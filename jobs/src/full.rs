/// A bounded queue had no room. Holds what was offered to it, so that nothing is lost.
#[derive(thiserror::Error)]
#[error("the queue is full")]
pub struct Full<T>(pub T);

impl<T> std::fmt::Debug for Full<T> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("Full(..)")
    }
}
