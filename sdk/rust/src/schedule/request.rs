use std::time::Duration;

use super::{Resources, Usage};
use crate::shapes::Shapes;
use crate::unknown::{duration, unless_nan, unless_zero};
use crate::{Call, Result, abi};

/// Says how a cluster runs, and what load the models expect. What is unknown is `None`, never NaN.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Request {
    /// The time, the seed and the rest of what every hook is told.
    pub call: Call,
    /// Those that are alive.
    pub nodes: Vec<Node>,
    /// Those that should run.
    pub tasks: Vec<Task>,
    /// For each pair of tasks and direction that has any.
    pub traffic: Vec<Traffic>,
    /// The time that each step of a node's forecast stands for.
    pub forecast_step: Duration,
    /// How long a move stops a task.
    pub move_seconds: Option<f64>,
    /// The most tasks that the host will move now. Giving a task its first node is no move. Of more,
    /// it makes those that fit, and the next request shows which.
    pub max_moves: usize,
    /// The time since a task last changed its node, or else since the first report.
    pub stable_for: Duration,
    /// From arrival to result.
    pub latency_seconds: Option<f64>,
}

/// A machine.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Node {
    /// Unique in its cluster.
    pub name: String,
    /// What its tasks may use in all.
    pub capacity: Resources,
    /// As measured, or else the sum over its tasks.
    pub used: Usage,
    /// That in each of the next steps, if its tasks stay.
    pub forecast: Vec<Usage>,
}

/// One part of an operator.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Task {
    /// Unique in its cluster.
    pub name: String,
    /// Its operator's name, if the engine gave one.
    pub operator: Option<String>,
    /// What it takes of a node's capacity.
    pub needs: Usage,
    /// Where it runs, unless it is new or its node is lost.
    pub node: Option<usize>,
}

/// Flows from one task to another.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Traffic {
    /// The task that sends it.
    pub from: usize,
    /// The task that takes it.
    pub to: usize,
    /// How much there is.
    pub tuples_per_second: f64,
}

impl Request {
    pub(crate) fn decode(
        call: Call,
        message: abi::Request,
        clusters: &mut Shapes<abi::Cluster>,
    ) -> Result<Self> {
        if let Some(cluster) = message.shape.and_then(|shape| shape.schedule) {
            clusters.keep(message.shape_id, || cluster);
        }
        let cluster = clusters
            .get(message.shape_id)
            .ok_or("the request names a cluster that was never sent")?;
        let m = message.schedule.ok_or("the request has nothing to schedule")?;
        let steps = m.forecast_cpu.len() / cluster.nodes.len().max(1);
        let nodes = cluster.nodes.iter().enumerate().map(|(i, node)| Node {
            name: node.name.clone(),
            capacity: Resources { cpu: node.cpu, memory_mb: node.memory_mb },
            used: Usage::decode(m.used_cpu[i], m.used_memory_mb[i]),
            forecast: (i * steps..(i + 1) * steps)
                .map(|step| Usage::decode(m.forecast_cpu[step], m.forecast_memory_mb[step]))
                .collect(),
        });
        let tasks = cluster.tasks.iter().enumerate().map(|(i, task)| Task {
            name: task.name.clone(),
            operator: unless_zero(task.operator.clone()),
            needs: Usage::decode(m.cpu[i], m.memory_mb[i]),
            node: m.nodes[i].try_into().ok(),
        });
        let traffic =
            m.tuples_per_second.iter().enumerate().map(|(i, &tuples_per_second)| Traffic {
                from: m.traffic_from[i] as usize,
                to: m.traffic_to[i] as usize,
                tuples_per_second,
            });
        Ok(Self {
            call,
            nodes: nodes.collect(),
            tasks: tasks.collect(),
            traffic: traffic.collect(),
            forecast_step: duration(m.forecast_step_seconds),
            move_seconds: unless_nan(m.move_seconds),
            max_moves: m.max_moves as usize,
            stable_for: duration(m.stable_seconds),
            latency_seconds: unless_nan(m.latency_seconds),
        })
    }
}
