mod clock;
mod model;
mod scale;
mod schedule;
mod train;

use std::{rc::Rc, time::Duration};

use super::*;
use crate::abi::setting::Value as Wire;
use crate::place::{self, GPU, Place, Placement};
use crate::{Proposal, shapes};

/// Has a setting of each type, and keeps what it is asked.
struct Probe {
    on: bool,
    count: u8,
    limit: u64,
    share: f64,
    label: String,
    period: Duration,
    asked: Vec<place::Request>,
}

impl Default for Probe {
    fn default() -> Self {
        let (label, period) = ("a".into(), Duration::from_secs(1));
        Self { on: false, count: 3, limit: u64::MAX, share: 0.5, label, period, asked: Vec::new() }
    }
}

impl Policy for Probe {
    const NAME: &str = "probe";
    const VERSION: &str = "1.2";
    const SUMMARY: &str = "Listens.";

    fn settings(&mut self) -> Vec<Setting<'_>> {
        vec![
            Setting::new("on", &mut self.on, "whether"),
            Setting::new("count", &mut self.count, ""),
            Setting::new("limit", &mut self.limit, ""),
            Setting::new("share", &mut self.share, ""),
            Setting::new("label", &mut self.label, ""),
            Setting::new("period", &mut self.period, ""),
        ]
    }

    fn init(&mut self) -> Result<()> {
        if self.share > 1.0 { Err("share is over 1".into()) } else { Ok(()) }
    }

    fn save(&self) -> Result<Vec<u8>> {
        Ok(self.label.clone().into())
    }

    fn load(&mut self, state: &[u8]) -> Result<()> {
        self.label = String::from_utf8(state.into())?;
        Ok(())
    }
}

impl Place for Probe {
    fn place(&mut self, request: &place::Request) -> Result<Proposal<Placement>> {
        self.asked.push(request.clone());
        Ok(request.plan.all_on(GPU)?.because("why not").exploring().approximate().with_note(""))
    }
}

fn probe() -> Guest<Probe> {
    Guest::new(vec![place::hook()])
}

fn ask(guest: &mut Guest<impl Policy>, op: impl Into<i32>, request: Request) -> Reply {
    Reply::decode(&*guest.call(op.into(), &request.encode_to_vec())).unwrap()
}

fn configure(guest: &mut Guest<Probe>, values: &[(&str, Wire)]) -> Reply {
    let setting = |(name, value): (&str, _)| abi::Setting {
        name: name.into(),
        value: Some(value),
        ..Default::default()
    };
    let settings = values.iter().cloned().map(setting).collect();
    ask(guest, Op::Configure, Request { settings, ..Request::default() })
}

/// A scan that feeds a join, and may not do so from gpu0 to cpu.
fn scan_and_join(shape_id: u64) -> Request {
    let device = |name: &str, kind: &str, card: &str| abi::Device {
        name: name.into(),
        kind: kind.into(),
        card: card.into(),
    };
    let operator = |kind: &str| abi::Operator { name: kind.to_lowercase(), kind: kind.into() };
    let mut request = Request { shape_id, ..Request::default() };
    request.shape.get_or_insert_default().place = Some(abi::Plan {
        devices: vec![device("cpu", "cpu", ""), device("gpu0", "gpu", "GPU-1")],
        operators: vec![operator("Scan"), operator("Join")],
        edges: vec![abi::Edge { from: 0, to: 1 }],
        allowed: vec![true, false, true, true],
        forbidden: vec![false, false, true, false],
    });
    request.place = Some(abi::PlaceRequest {
        rows: -1,
        estimated: true,
        operator_seconds: vec![1.0, 2.0, f64::NAN, 4.0],
        edge_seconds: vec![0.0, 0.25, 0.5, 0.0],
        operator_samples: vec![1, 2, 3, 4],
        edge_samples: vec![5, 6, 7, 8],
        trained_batches: 20,
        explored_batches: 10,
        no_exploring: true,
        core_mhz: vec![f64::NAN, 1200.0],
        memory_mhz: vec![f64::NAN, 810.0],
        max_power_w: Some(90.0),
        ..Default::default()
    });
    request
}

#[test]
fn the_manifest_has_the_defaults_whatever_was_configured() {
    let mut guest = probe();
    configure(&mut guest, &[("count", Wire::IntValue(9))]);
    let manifest = ask(&mut guest, Op::Describe, Request::default()).manifest.unwrap();
    assert_eq!([manifest.name, manifest.version, manifest.summary], ["probe", "1.2", "Listens."]);
    assert_eq!(manifest.hooks, ["place"]);
    assert_eq!(manifest.settings[0].help, "whether");
    let defaults: Vec<_> =
        manifest.settings.iter().map(|s| (&*s.name, s.value.clone().unwrap())).collect();
    let expected = [
        ("on", Wire::BoolValue(false)),
        ("count", Wire::IntValue(3)),
        ("limit", Wire::IntValue(i64::MAX)),
        ("share", Wire::FloatValue(0.5)),
        ("label", Wire::StringValue("a".into())),
        ("period", Wire::DurationNs(1_000_000_000)),
    ];
    assert_eq!(defaults, expected);
}

#[test]
fn settings_reach_their_fields() {
    let mut guest = probe();
    let values = [
        ("on", Wire::BoolValue(true)),
        ("count", Wire::IntValue(255)),
        ("limit", Wire::IntValue(i64::MAX)),
        ("share", Wire::FloatValue(0.25)),
        ("label", Wire::StringValue("b".into())),
        ("period", Wire::DurationNs(5)),
    ];
    assert_eq!(configure(&mut guest, &values), Reply::default());
    let Probe { on, count, limit, share, label, period, .. } = guest.policy;
    assert_eq!((on, count, share, &*label, period.as_nanos()), (true, 255, 0.25, "b", 5));
    assert_eq!(limit, u64::MAX, "a default survives the round trip");
}

#[test]
fn bad_settings_are_refused() {
    for (name, value, error) in [
        ("count", Wire::IntValue(256), "count must be a whole number from 0 to 255"),
        ("period", Wire::DurationNs(-1), "period must be a duration that is not negative"),
        ("on", Wire::IntValue(1), "on must be true or false"),
        ("off", Wire::BoolValue(true), "no setting is named off"),
        ("share", Wire::FloatValue(2.0), "share is over 1"),
    ] {
        let reply = configure(&mut probe(), &[(name, value)]);
        assert_eq!((reply.status(), &*reply.error), (Status::Failed, error));
    }
}

#[test]
fn state_is_handed_over() {
    let (mut old, mut new) = (probe(), probe());
    old.policy.label = "learnt".into();
    let state = ask(&mut old, Op::Save, Request::default()).state;
    assert_eq!(ask(&mut new, Op::Load, Request { state, ..Request::default() }), Reply::default());
    assert_eq!(new.policy.label, "learnt");
}

#[test]
fn what_a_policy_lacks_is_unsupported() {
    #[derive(Default)]
    struct Bare;

    impl Policy for Bare {
        const NAME: &str = "bare";
    }

    let known = [Op::Unspecified, Op::Save, Op::Load, Op::Place].map(i32::from);
    for op in known.into_iter().chain([-1, 999]) {
        let reply = ask(&mut Guest::<Bare>::new(Vec::new()), op, Request::default());
        assert_eq!(reply.status(), Status::Unsupported, "operation {op}");
    }
}

#[test]
fn a_malformed_request_fails() {
    let truncated = Reply::decode(&*probe().call(Op::Place.into(), &[0x80])).unwrap();
    assert_eq!(truncated.status(), Status::Failed);
    let planless = ask(&mut probe(), Op::Place, Request { shape: None, ..scan_and_join(1) });
    assert_eq!(planless.error, "the request names a plan that was never sent");
}

#[test]
fn a_proposal_reaches_the_host_whole() {
    let expected = Reply {
        place: Some(abi::PlaceProposal { devices: vec![0, 1] }),
        reason: "why not".into(),
        exploring: true,
        approximate: true,
        note: Some(Vec::new()),
        ..Reply::default()
    };
    assert_eq!(ask(&mut probe(), Op::Place, scan_and_join(1)), expected);
}

#[test]
fn a_request_reaches_the_policy_whole() {
    let mut request = Request {
        sequence: 7,
        time_ns: 2_000_000_000,
        seed: 99,
        features: vec![abi::Feature { name: "skew".into(), value: 1.5 }],
        notes: vec![abi::Note { hook: Op::Clock.into(), data: vec![42] }],
        ..scan_and_join(1)
    };
    request.place.as_mut().unwrap().outcomes.push(abi::PlaceOutcome {
        sequence: 0,
        shape_id: 1,
        chosen_by: "engine".into(),
        rows: 12,
        devices: vec![0, 1],
        operator_seconds: vec![f64::NAN, 3.0],
        edge_seconds: vec![0.0],
        latency_seconds: 3.5,
        groups: vec![abi::OperatorGroup { operators: vec![0], seconds: 0.5 }],
    });
    let mut guest = probe();
    ask(&mut guest, Op::Place, request);

    let r = &guest.policy.asked[0];
    assert_eq!((r.call.sequence, r.call.time.as_secs(), r.call.seed), (7, 2, 99));
    assert_eq!((r.call.features["skew"], &*r.call.notes["clock"]), (1.5, &[42][..]));
    assert_eq!((r.rows, r.estimated, r.given), (None, true, false));
    assert_eq!((r.trained_batches, r.explored_batches, r.no_exploring), (20, 10, true));
    assert_eq!((r.samples[(1, 0)], r.samples[(0, 1, 0)]), (3, 7));
    assert_eq!((r.price(&[0, 1]), r.price(&[0, 0])), (Some(5.25), None));
    assert_eq!((&*r.plan.devices[1].name, &*r.plan.operators[1].kind), ("gpu0", "Join"));
    assert!(r.plan.allowed[(0, 0, 1)] && !r.plan.allowed[(0, 1, 0)] && !r.plan.allowed[(0, 1)]);

    let cards: Vec<_> = r.plan.devices.iter().map(|device| device.card.as_deref()).collect();
    assert_eq!(cards, [None, Some("GPU-1")]);
    assert_eq!(r.core_mhz, [None, Some(1200.0)]);
    assert_eq!(r.memory_mhz, [None, Some(810.0)]);
    assert_eq!(r.power_w, [None, None]);
    assert_eq!((r.max_latency_seconds, r.max_power_w), (None, Some(90.0)));

    let ran = &r.outcomes[0];
    assert_eq!((ran.sequence, &*ran.chosen_by, ran.rows), (None, "engine", Some(12)));
    assert_eq!((&*ran.devices, ran.latency_seconds), (&[0, 1][..], Some(3.5)));
    assert_eq!(ran.operator_seconds, [None, Some(3.0)]);
    assert_eq!(ran.edge_seconds, [Some(0.0)]);
    assert_eq!((&*ran.groups[0].operators, ran.groups[0].seconds), (&[0][..], 0.5));
    assert!(Rc::ptr_eq(ran.plan.as_ref().unwrap(), &r.plan));
}

#[test]
fn the_latest_plans_are_kept() {
    let mut guest = probe();
    let mut plan_of = |request| {
        ask(&mut guest, Op::Place, request);
        guest.policy.asked.pop().unwrap().plan
    };
    let first = plan_of(scan_and_join(1));
    assert!(Rc::ptr_eq(&first, &plan_of(Request { shape: None, ..scan_and_join(1) })));
    assert!(!Rc::ptr_eq(&first, &plan_of(scan_and_join(2))));
    assert!(Rc::ptr_eq(&first, &plan_of(scan_and_join(1))));

    for id in (10..).take(shapes::KEPT) {
        plan_of(scan_and_join(id));
    }
    assert_eq!(Rc::strong_count(&first), 1, "an old plan is let go");
}
