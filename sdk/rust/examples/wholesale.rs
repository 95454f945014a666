//! A policy with a model of its own. It learns a whole batch's latency on the CPU and on the GPU,
//! and takes the faster.

use phost::place::{CPU, GPU, Place, Placement, Request};
use phost::{Model, Policy, Proposal, Result, Setting};

struct Wholesale {
    explore: f64,
}

impl Default for Wholesale {
    fn default() -> Self {
        Self { explore: 0.05 }
    }
}

impl Policy for Wholesale {
    const NAME: &str = "wholesale";
    const MODELS: &[Model] = &[Model::new("latency", &["rows", "on_gpu"])];

    fn settings(&mut self) -> Vec<Setting<'_>> {
        let help = "the share of batches that try a device at random";
        vec![Setting::new("explore", &mut self.explore, help)]
    }
}

fn features(rows: Option<u64>, on_gpu: bool) -> [Option<f64>; 2] {
    [rows.map(|rows| rows as f64), Some(on_gpu.into())]
}

impl Place for Wholesale {
    fn place(&mut self, request: &Request) -> Result<Proposal<Placement>> {
        let Request { call, plan, rows, .. } = request;
        for ran in &request.outcomes {
            let Some(plan) = &ran.plan else { continue };
            let on_gpu = ran.devices.iter().any(|&device| plan.devices[device].kind == GPU);
            call.teach("latency", ran.latency_seconds, features(ran.rows, on_gpu));
        }
        let seconds = call.predict("latency", [features(*rows, false), features(*rows, true)])?;

        let mut rng = call.rng();
        // Equal predictions mean that the model cannot yet tell the two apart.
        if !request.no_exploring && (seconds[0] == seconds[1] || rng.uniform() < self.explore) {
            return Ok(plan.all_on(if rng.uniform() < 0.5 { GPU } else { CPU })?.exploring());
        }
        plan.all_on(if seconds[1] < seconds[0] { GPU } else { CPU })
    }
}

phost::export!(Wholesale: place);
