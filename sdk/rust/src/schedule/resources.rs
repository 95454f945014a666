use std::ops::{Add, AddAssign};

use crate::unknown::unless_nan;

/// A capacity, or a sum of what tasks need. Adding a [`Usage`] adds what is known of it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Resources {
    /// In cores.
    pub cpu: f64,
    /// Infinite in a capacity that has no limit.
    pub memory_mb: f64,
}

/// What was measured, or is expected. What is unknown counts against no capacity.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Usage {
    /// In cores.
    pub cpu: Option<f64>,
    /// In megabytes.
    pub memory_mb: Option<f64>,
}

impl Resources {
    /// Whether this fits a capacity, as the host judges it.
    pub fn within(self, capacity: Self) -> bool {
        // The order in which a load was added up must not matter.
        const SLACK: f64 = 1.0 + 1e-9;
        self.cpu <= capacity.cpu * SLACK && self.memory_mb <= capacity.memory_mb * SLACK
    }
}

impl Add<Usage> for Resources {
    type Output = Self;

    fn add(mut self, usage: Usage) -> Self {
        self += usage;
        self
    }
}

impl AddAssign<Usage> for Resources {
    fn add_assign(&mut self, usage: Usage) {
        self.cpu += usage.cpu.unwrap_or(0.0);
        self.memory_mb += usage.memory_mb.unwrap_or(0.0);
    }
}

impl Usage {
    pub(crate) fn decode(cpu: f64, memory_mb: f64) -> Self {
        Self { cpu: unless_nan(cpu), memory_mb: unless_nan(memory_mb) }
    }
}
