use std::time::Duration;

use crate::Call;
use crate::schedule::{Assignment, Node, Request, Resources, Schedule, Task, Traffic, Usage};

/// Returns a request to schedule tasks, `task0` onward, on nodes, `node0` onward, with the given
/// cores. Tasks are `(cores, node)`, and traffic is `(from, to, tuples a second)`.
///
/// Memory is neither limited nor needed. Nothing has moved for an hour, and every task may now, at
/// a cost of 10 s. What a node's tasks need is also its forecast for five steps of a minute.
pub fn cluster(
    cores: &[f64],
    tasks: &[(f64, Option<usize>)],
    traffic: &[(usize, usize, f64)],
) -> Request {
    const HOUR: Duration = Duration::from_secs(3600);
    let usage = |cpu| Usage { cpu: Some(cpu), memory_mb: Some(0.0) };
    let node = |(i, &cpu): (usize, &f64)| {
        let used = usage(tasks.iter().filter(|task| task.1 == Some(i)).map(|task| task.0).sum());
        let capacity = Resources { cpu, memory_mb: f64::INFINITY };
        Node { name: format!("node{i}"), capacity, used, forecast: vec![used; 5] }
    };
    let task = |(i, &(cpu, node)): (usize, &(f64, Option<usize>))| Task {
        name: format!("task{i}"),
        operator: None,
        needs: usage(cpu),
        node,
    };
    let flow = |&(from, to, tuples_per_second)| Traffic { from, to, tuples_per_second };
    Request {
        call: Call { time: HOUR, ..super::first_call() },
        nodes: cores.iter().enumerate().map(node).collect(),
        tasks: tasks.iter().enumerate().map(task).collect(),
        traffic: traffic.iter().map(flow).collect(),
        forecast_step: Duration::from_secs(60),
        move_seconds: Some(10.0),
        max_moves: tasks.len(),
        stable_for: HOUR,
        latency_seconds: None,
    }
}

/// Asks a policy, and returns its choice.
///
/// # Panics
///
/// If the policy fails, loses a running task, overfills a node, or leaves out a task that fits.
#[track_caller]
pub fn schedule(policy: &mut impl Schedule, request: &Request) -> Assignment {
    let assignment = policy.schedule(request).expect("the policy failed").choice;
    let (given, wanted) = (assignment.nodes.len(), request.tasks.len());
    assert!(given == wanted, "gave {given} nodes for {wanted} tasks");
    for (task, node) in request.tasks.iter().zip(&assignment.nodes) {
        let name = &task.name;
        match *node {
            Some(n) => {
                assert!(n < request.nodes.len(), "put {name} on node {n}, which is not there")
            }
            None => assert!(task.node.is_none(), "lost {name}, which is running"),
        }
    }
    let (before, after) = (request.loads(&request.unchanged()), request.loads(&assignment));
    for (i, Node { name, capacity, .. }) in request.nodes.iter().enumerate() {
        let most = Resources {
            cpu: capacity.cpu.max(before[i].cpu),
            memory_mb: capacity.memory_mb.max(before[i].memory_mb),
        };
        assert!(after[i].within(most), "put {:?} on {name}, which has {capacity:?}", after[i]);
    }
    let spread = request.spread(assignment.clone());
    for (i, task) in request.tasks.iter().enumerate() {
        assert!(assignment.nodes[i] == spread.nodes[i], "left out {}, though it fits", task.name);
    }
    assignment
}
