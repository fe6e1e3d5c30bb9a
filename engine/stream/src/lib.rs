//! Decides which landblocks are resident, and publishes and retires them within a budget.
