use std::{error, fmt};

use crate::{Model, Result, Setting};

/// What every policy has, whichever hooks it decides. Only the name is required.
///
/// An instance starts as [`Default::default`], is given the user's [settings](Self::settings), and
/// is then checked by [`init`](Self::init).
pub trait Policy: Default + 'static {
    /// 1 to 64 letters, digits, `-` and `_`. Users address settings to it: `--set NAME.KEY=VALUE`.
    const NAME: &str;
    /// Any text, such as `env!("CARGO_PKG_VERSION")`.
    const VERSION: &str = "";
    /// One line on what the policy does.
    const SUMMARY: &str = "";
    /// The models that the host keeps for it, to [teach](crate::Call::teach) and
    /// [ask](crate::Call::predict).
    const MODELS: &[Model] = &[];

    /// Lends out the fields that users may set. What they hold in a new value is their default.
    fn settings(&mut self) -> Vec<Setting<'_>> {
        Vec::new()
    }

    /// Runs once the settings are in place, before any hook. An error refuses them.
    fn init(&mut self) -> Result<()> {
        Ok(())
    }

    /// Returns the state to hand over when the policy is swapped. By default there is none.
    fn save(&self) -> Result<Vec<u8>> {
        Err(Unsupported.into())
    }

    /// Takes over saved state, after [`init`](Self::init). Another version may have saved it.
    fn load(&mut self, state: &[u8]) -> Result<()> {
        let _ = state;
        Err(Unsupported.into())
    }
}

/// The one error that the host does not count as a failure.
#[derive(Debug)]
pub(crate) struct Unsupported;

impl fmt::Display for Unsupported {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the policy does not support this operation")
    }
}

impl error::Error for Unsupported {}
