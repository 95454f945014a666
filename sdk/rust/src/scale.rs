//! The `scale` hook: how many tasks run each operator of a job. Rates are tuples a second.

mod request;

pub use request::{Request, Stage};

use crate::guest::Hook;
use crate::shapes::Shapes;
use crate::{Policy, Proposal, Result, abi};

/// A policy that chooses each operator's parallelism.
pub trait Scale: Policy {
    /// Is asked every few seconds. A rescale may stop the job for a while.
    fn scale(&mut self, request: &Request) -> Result<Proposal<Scaling>>;
}

/// How many tasks are to run each operator.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Scaling {
    /// Per operator: within its bounds, or as it is now.
    pub parallelism: Vec<usize>,
    /// Advice, for when no parallelism suffices: the rate to hold the input to.
    pub safe_rate: Option<f64>,
}

impl Scaling {
    /// Takes a parallelism for each operator.
    pub fn new(parallelism: impl IntoIterator<Item = usize>) -> Self {
        Self { parallelism: parallelism.into_iter().collect(), safe_rate: None }
    }

    /// Advises a rate to hold the input to.
    #[must_use]
    pub fn with_safe_rate(self, rate: f64) -> Self {
        Self { safe_rate: Some(rate), ..self }
    }
}

#[doc(hidden)]
pub fn hook<P: Scale>() -> Hook<P> {
    let mut dataflows = Shapes::new();
    Hook::new(abi::Op::Scale, move |policy: &mut P, call, message| {
        let (Scaling { parallelism, safe_rate }, reply) =
            policy.scale(&Request::decode(call, message, &mut dataflows)?)?.split();
        let parallelism = parallelism.into_iter().map(u32::try_from).collect::<Result<_, _>>()?;
        Ok(abi::Reply { scale: Some(abi::ScaleProposal { parallelism, safe_rate }), ..reply })
    })
}
