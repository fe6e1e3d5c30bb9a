//! A client that streams the world of Asheron's Call within a frame budget.
