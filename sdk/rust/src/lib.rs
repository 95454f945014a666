//! Write phost policies in Rust.
//!
//! A policy is a type that implements [`Policy`], and a trait for each hook that it decides:
//! [`place::Place`], [`clock::Clock`], [`train::Train`], [`scale::Scale`] or
//! [`schedule::Schedule`]. [`export!`] makes it the policy of a `cdylib`, built for Wasm.
//!
//! ```
//! use phost::place::{CPU, GPU, Place, Placement, Request};
//! use phost::{Policy, Proposal, Result, Setting};
//!
//! struct BigBatch {
//!     min_rows: u64,
//! }
//!
//! impl Default for BigBatch {
//!     fn default() -> Self {
//!         Self { min_rows: 5_000 }
//!     }
//! }
//!
//! impl Policy for BigBatch {
//!     const NAME: &str = "bigbatch";
//!
//!     fn settings(&mut self) -> Vec<Setting<'_>> {
//!         vec![Setting::new("min_rows", &mut self.min_rows, "smallest batch worth a transfer")]
//!     }
//! }
//!
//! impl Place for BigBatch {
//!     fn place(&mut self, request: &Request) -> Result<Proposal<Placement>> {
//!         let big = request.rows.is_some_and(|rows| rows >= self.min_rows);
//!         request.plan.all_on(if big { GPU } else { CPU })
//!     }
//! }
//!
//! phost::export!(BigBatch: place);
//! ```
//!
//! The host makes one value of the type for each job or GPU and each hook, and calls it one call
//! at a time. For decisions to be replayable, take time and randomness from the request's [`Call`]
//! alone.
//!
//! `phost policy build` builds for `wasm32-wasip1` if that target is installed, and otherwise for
//! `wasm32-unknown-unknown`, where `println!` is lost.
//!
//! A policy may have a [`Model`] of its own. [`testing`] builds requests for plain `cargo test`.

#[allow(dead_code, clippy::all)]
#[rustfmt::skip]
mod abi;
mod call;
mod guest;
mod model;
mod policy;
mod proposal;
mod rng;
mod setting;
mod shapes;
mod unknown;
mod wasm;

pub mod clock;
pub mod place;
pub mod scale;
pub mod schedule;
pub mod testing;
pub mod train;

pub use call::Call;
pub use model::Model;
pub use policy::Policy;
pub use proposal::Proposal;
pub use rng::Rng;
pub use setting::{Setting, Value};

/// Why a policy has no answer. Any error converts to it with `?`, and text with `.into()`.
pub type Error = Box<dyn std::error::Error + Send + Sync>;

/// What a policy's methods return. The host reports an error, and lets its fallback decide.
pub type Result<T, E = Error> = std::result::Result<T, E>;

#[doc(hidden)]
pub use wasm::Exports as __Exports;
