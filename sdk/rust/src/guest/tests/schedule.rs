use std::{panic, time::Duration};

use super::ask;
use crate::abi::{self, Op, Reply};
use crate::guest::Guest;
use crate::schedule::{self, Assignment, Node, Request, Resources, Schedule, Task, Traffic, Usage};
use crate::{Policy, Proposal, Result, testing};

/// Gives one answer, and keeps what it is asked.
#[derive(Default)]
struct Fixed(Vec<Option<usize>>, Vec<Request>);

impl Policy for Fixed {
    const NAME: &str = "fixed";
}

impl Schedule for Fixed {
    fn schedule(&mut self, request: &Request) -> Result<Proposal<Assignment>> {
        self.1.push(request.clone());
        Ok(Proposal::new(Assignment::new(self.0.clone())).because("why not"))
    }
}

fn two_of_each() -> abi::Request {
    let node = |name: &str, cpu, memory_mb| abi::Node { name: name.into(), cpu, memory_mb };
    let task =
        |name: &str, operator: &str| abi::Task { name: name.into(), operator: operator.into() };
    let mut request = abi::Request::default();
    request.shape.get_or_insert_default().schedule = Some(abi::Cluster {
        nodes: vec![node("a", 1.0, f64::INFINITY), node("b", 2.0, 512.0)],
        tasks: vec![task("new", ""), task("count0", "count")],
    });
    request.schedule = Some(abi::ScheduleRequest {
        nodes: vec![-1, 1],
        cpu: vec![f64::NAN, 0.5],
        memory_mb: vec![64.0, f64::NAN],
        traffic_from: vec![1],
        traffic_to: vec![0],
        tuples_per_second: vec![30.0],
        used_cpu: vec![0.0, 0.75],
        used_memory_mb: vec![f64::NAN, 100.0],
        forecast_cpu: vec![1.0, 2.0, 3.0, 4.0],
        forecast_memory_mb: vec![5.0, 6.0, 7.0, f64::NAN],
        forecast_step_seconds: 60.0,
        move_seconds: 10.0,
        max_moves: 3,
        stable_seconds: 1.5,
        latency_seconds: f64::NAN,
    });
    request
}

#[test]
fn a_request_arrives_whole_and_its_cluster_is_kept() {
    let mut guest = Guest::<Fixed>::new(vec![schedule::hook()]);
    let shapeless = || abi::Request { shape: None, ..two_of_each() };
    let early = ask(&mut guest, Op::Schedule, shapeless());
    assert_eq!(early.error, "the request names a cluster that was never sent");
    ask(&mut guest, Op::Schedule, two_of_each());
    ask(&mut guest, Op::Schedule, shapeless());

    let r = &guest.policy.1[1];
    let usage = |cpu, memory_mb| Usage { cpu, memory_mb };
    let b = Node {
        name: "b".into(),
        capacity: Resources { cpu: 2.0, memory_mb: 512.0 },
        used: usage(Some(0.75), Some(100.0)),
        forecast: vec![usage(Some(3.0), Some(7.0)), usage(Some(4.0), None)],
    };
    assert_eq!((r.nodes.len(), &r.nodes[1]), (2, &b));
    let new =
        Task { name: "new".into(), operator: None, needs: usage(None, Some(64.0)), node: None };
    let running = Task {
        name: "count0".into(),
        operator: Some("count".into()),
        needs: usage(Some(0.5), None),
        node: Some(1),
    };
    assert_eq!(r.tasks, [new, running]);
    assert_eq!(r.traffic, [Traffic { from: 1, to: 0, tuples_per_second: 30.0 }]);
    assert_eq!((r.move_seconds, r.max_moves, r.latency_seconds), (Some(10.0), 3, None));
    assert_eq!((r.forecast_step.as_secs(), r.stable_for), (60, Duration::from_millis(1500)));
    let together = [Resources::default(), Resources { cpu: 0.5, memory_mb: 64.0 }];
    assert_eq!(r.loads(&Assignment::new([1, 1])), together);
}

#[test]
fn a_proposal_leaves_whole() {
    let mut guest = Guest::<Fixed>::new(vec![schedule::hook()]);
    guest.policy.0 = vec![None, Some(1)];
    let schedule = Some(abi::ScheduleProposal { nodes: vec![-1, 1] });
    let expected = Reply { schedule, reason: "why not".into(), ..Reply::default() };
    assert_eq!(ask(&mut guest, Op::Schedule, two_of_each()), expected);
}

#[test]
fn spreading_takes_the_emptiest_node_with_room() {
    let tasks = [(0.1, Some(0)), (0.5, None), (0.2, None), (0.1, None), (0.5, None)];
    let r = testing::cluster(&[0.3, 1.0], &tasks, &[]);
    // 0.1 + 0.2 is a little over 0.3.
    assert_eq!(r.spread(r.unchanged()).nodes, [Some(0), Some(1), Some(0), Some(1), None]);
}

#[test]
fn a_test_fails_what_the_host_would_refuse() {
    let refusal = |nodes: &[Option<usize>]| {
        let asked = panic::catch_unwind(|| {
            let tasks = [(1.5, Some(0)), (0.5, Some(1)), (0.5, None)];
            let request = testing::cluster(&[1.0, 1.0], &tasks, &[]);
            testing::schedule(&mut Fixed(nodes.into(), Vec::new()), &request)
        });
        asked.err().map(|cause| *cause.downcast::<String>().unwrap())
    };
    assert_eq!(refusal(&[Some(0), Some(1), Some(1)]), None, "a node may stay overfull");
    for (nodes, message) in [
        (&[Some(0)][..], "gave 1 nodes for 3 tasks"),
        (&[Some(0), Some(1), Some(2)], "put task2 on node 2"),
        (&[Some(0), None, Some(1)], "lost task1"),
        (&[Some(0), Some(1), Some(0)], "on node0, which has"),
        (&[Some(0), Some(1), None], "left out task2"),
    ] {
        assert!(refusal(nodes).is_some_and(|text| text.contains(message)), "no {message:?}");
    }
}
