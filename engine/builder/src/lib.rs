//! Turns DAT records into archives, in the background.
