use std::{cell::RefCell, collections::BTreeMap, rc::Rc, time::Duration};

use crate::model::Exchange;
use crate::unknown::or_nan;
use crate::{Result, Rng, abi};

/// What the requests of all hooks share.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Call {
    /// Counts this hook's decisions from 1, across restarts and swaps.
    pub sequence: u64,
    /// Stream time: the only clock that a policy has.
    pub time: Duration,
    /// Differs for each decision, and is the same when the decision is replayed.
    pub seed: u64,
    /// Whatever else the engine measured, by name.
    pub features: BTreeMap<String, f64>,
    /// The latest notes from this policy's other hooks, by the hook's name.
    pub notes: BTreeMap<String, Vec<u8>>,
    /// A request that a test has made has none.
    pub(crate) exchange: Option<Rc<RefCell<Exchange>>>,
}

impl Call {
    /// Starts this decision's random numbers. A second generator would repeat the first.
    pub fn rng(&self) -> Rng {
        Rng::new(self.seed)
    }

    /// Gives one of the policy's [models](crate::Model) a sample: what was measured, and a value for
    /// each feature. Each is an `f64` or an `Option<f64>`. A sample with no target is left out.
    pub fn teach(
        &self,
        model: &str,
        target: impl Into<Option<f64>>,
        features: impl IntoIterator<Item: Into<Option<f64>>>,
    ) {
        let values = features.into_iter().map(or_nan).collect();
        if let Some(exchange) = &self.exchange {
            exchange.borrow_mut().teach(model, or_nan(target), values);
        }
    }

    /// Returns a model's prediction for each row of features. They are `None` until it has been
    /// trained, and always in a request from [`testing`](crate::testing).
    ///
    /// # Errors
    ///
    /// A policy cannot call the host, so at first this fails. Pass the error up with `?`. The hook
    /// is then called again with the same request, within the same deadline, and this succeeds. So
    /// ask the same things in the same order, and change the policy's state only after the last
    /// prediction. What was taught meanwhile counts once.
    pub fn predict(
        &self,
        model: &str,
        rows: impl IntoIterator<Item: IntoIterator<Item: Into<Option<f64>>>>,
    ) -> Result<Vec<Option<f64>>> {
        let rows: Vec<Vec<_>> =
            rows.into_iter().map(|row| row.into_iter().map(or_nan).collect()).collect();
        if rows.iter().any(|row| row.len() != rows[0].len()) {
            return Err(format!("the rows for {model} differ in length").into());
        }
        match &self.exchange {
            Some(exchange) if !rows.is_empty() => exchange.borrow_mut().predict(model, &rows),
            _ => Ok(vec![None; rows.len()]),
        }
    }

    pub(crate) fn decode(message: &abi::Request, exchange: Rc<RefCell<Exchange>>) -> Self {
        Self {
            sequence: message.sequence,
            time: Duration::from_nanos(message.time_ns.try_into().unwrap_or(0)),
            seed: message.seed,
            features: message.features.iter().map(|f| (f.name.clone(), f.value)).collect(),
            notes: message.notes.iter().map(|n| (n.hook().name(), n.data.clone())).collect(),
            exchange: Some(exchange),
        }
    }
}
