//! The ABI's stand-ins for a missing value, as `None`.

use std::time::Duration;

pub(crate) fn known(values: Vec<f64>) -> Vec<Option<f64>> {
    values.into_iter().map(unless_nan).collect()
}

pub(crate) fn unless_nan(value: f64) -> Option<f64> {
    (!value.is_nan()).then_some(value)
}

pub(crate) fn or_nan(value: impl Into<Option<f64>>) -> f64 {
    value.into().unwrap_or(f64::NAN)
}

/// For a time that the host always knows.
pub(crate) fn duration(seconds: f64) -> Duration {
    Duration::try_from_secs_f64(seconds.max(0.0)).unwrap_or(Duration::MAX)
}

pub(crate) fn unless_zero<T: Default + PartialEq>(value: T) -> Option<T> {
    (value != T::default()).then_some(value)
}
