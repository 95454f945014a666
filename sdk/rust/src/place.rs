//! The `place` hook: a device for each operator of a plan.
//!
//! Operators, edges and devices are referred to by their index in the [`Plan`].

mod plan;
mod request;
mod search;
mod table;

pub use plan::{Device, Edge, Operator, Plan};
pub use request::{OperatorGroup, Outcome, Request};
pub use table::Table;

use crate::guest::Hook;
use crate::shapes::Shapes;
use crate::{Policy, Proposal, Result, abi};

/// The kind of a CPU. Engines may name other kinds of device than this and [`GPU`].
pub const CPU: &str = "cpu";
/// The kind of a GPU.
pub const GPU: &str = "gpu";

/// A policy that places operators.
pub trait Place: Policy {
    /// Chooses devices for one batch. The host refuses a placement that the plan does not allow.
    fn place(&mut self, request: &Request) -> Result<Proposal<Placement>>;
}

/// Where each operator is to run.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Placement {
    /// A device for each operator.
    pub devices: Vec<usize>,
}

impl Placement {
    /// Takes a device for each operator.
    pub fn new(devices: impl IntoIterator<Item = usize>) -> Self {
        Self { devices: devices.into_iter().collect() }
    }
}

#[doc(hidden)]
pub fn hook<P: Place>() -> Hook<P> {
    let mut plans = Shapes::new();
    Hook::new(abi::Op::Place, move |policy: &mut P, call, message| {
        let (placement, reply) =
            policy.place(&Request::decode(call, message, &mut plans)?)?.split();
        let devices = placement.devices.into_iter().map(u32::try_from).collect::<Result<_, _>>()?;
        Ok(abi::Reply { place: Some(abi::PlaceProposal { devices }), ..reply })
    })
}
