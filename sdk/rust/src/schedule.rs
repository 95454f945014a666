//! The `schedule` hook: a node for each task of a cluster.
//!
//! Nodes and tasks are referred to by their index in the [`Request`].

mod request;
mod resources;

pub use request::{Node, Request, Task, Traffic};
pub use resources::{Resources, Usage};

use crate::guest::Hook;
use crate::shapes::Shapes;
use crate::{Policy, Proposal, Result, abi};

/// A policy that gives tasks their nodes.
pub trait Schedule: Policy {
    /// Is asked every few seconds. The host refuses an assignment that breaks a rule.
    fn schedule(&mut self, request: &Request) -> Result<Proposal<Assignment>>;
}

/// Where each task is to run.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Assignment {
    /// A node for each task. No node's load may both grow and end above its capacity. A task that
    /// has no node, and then fits on none, stays `None`.
    pub nodes: Vec<Option<usize>>,
}

impl Assignment {
    /// Takes a node for each task, as a `usize` or an `Option<usize>`.
    pub fn new(nodes: impl IntoIterator<Item: Into<Option<usize>>>) -> Self {
        Self { nodes: nodes.into_iter().map(Into::into).collect() }
    }
}

impl Request {
    /// Returns the assignment that is in force, for the caller to modify.
    pub fn unchanged(&self) -> Assignment {
        Assignment::new(self.tasks.iter().map(|task| task.node))
    }

    /// Returns what the tasks on each node need under an assignment.
    pub fn loads(&self, assignment: &Assignment) -> Vec<Resources> {
        let mut loads = vec![Resources::default(); self.nodes.len()];
        for (task, node) in self.tasks.iter().zip(&assignment.nodes) {
            if let Some(node) = *node {
                loads[node] += task.needs;
            }
        }
        loads
    }

    /// Gives each task that has no node, if it fits on any, the one with room for it that has the
    /// fewest tasks.
    #[must_use]
    pub fn spread(&self, mut assignment: Assignment) -> Assignment {
        let mut loads = self.loads(&assignment);
        let mut counts = vec![0_usize; self.nodes.len()];
        for &node in assignment.nodes.iter().flatten() {
            counts[node] += 1;
        }
        let pairs = self.tasks.iter().zip(&mut assignment.nodes);
        for (task, node) in pairs.filter(|(_, node)| node.is_none()) {
            *node = (0..self.nodes.len())
                .filter(|&n| (loads[n] + task.needs).within(self.nodes[n].capacity))
                .min_by_key(|&n| counts[n]);
            if let Some(node) = *node {
                loads[node] += task.needs;
                counts[node] += 1;
            }
        }
        assignment
    }
}

#[doc(hidden)]
pub fn hook<P: Schedule>() -> Hook<P> {
    let mut clusters = Shapes::new();
    Hook::new(abi::Op::Schedule, move |policy: &mut P, call, message| {
        let (assignment, reply) =
            policy.schedule(&Request::decode(call, message, &mut clusters)?)?.split();
        let nodes = assignment.nodes.into_iter().map(|node| node.map_or(Ok(-1), i32::try_from));
        let proposal = abi::ScheduleProposal { nodes: nodes.collect::<Result<_, _>>()? };
        Ok(abi::Reply { schedule: Some(proposal), ..reply })
    })
}
