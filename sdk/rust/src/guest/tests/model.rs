use super::ask;
use crate::abi::{self, Op, Reply, Status};
use crate::guest::Guest;
use crate::train::{self, Request, Train, Training};
use crate::{Call, Model, Policy, Proposal, Result, testing};

/// Does what a test tells it to, and gives the predictions as its reason.
#[derive(Default)]
struct Scripted(Option<Script>);

type Script = fn(&Call) -> Result<Vec<Option<f64>>>;

impl Policy for Scripted {
    const NAME: &str = "scripted";
    const MODELS: &[Model] = &[
        Model::new("plain", &["x"]),
        Model::new("tuned", &["x", "y"]).kind("bagging").trees(1).depth(2).samples(3),
    ];
}

impl Train for Scripted {
    fn train(&mut self, request: &Request) -> Result<Proposal<Training>> {
        let predicted = self.0.unwrap()(&request.call)?;
        Ok(Proposal::new(Training::default()).because(format!("{predicted:?}")))
    }
}

fn decide(script: Script, answers: &[&[f64]]) -> Reply {
    let mut guest = Guest::<Scripted>::new(vec![train::hook()]);
    guest.policy.0 = Some(script);
    let predictions = answers.iter().map(|&a| abi::Predictions { values: a.into() }).collect();
    let train = Some(Default::default());
    ask(&mut guest, Op::Train, abi::Request { predictions, train, ..Default::default() })
}

fn queries(model: &str, values: &[f64]) -> Reply {
    let query = abi::Rows { model: model.into(), values: values.into(), targets: Vec::new() };
    Reply { queries: vec![query], ..Reply::default() }
}

#[test]
fn the_manifest_declares_the_models() {
    let reply = ask(&mut Guest::<Scripted>::new(Vec::new()), Op::Describe, Default::default());
    let plain =
        abi::Model { name: "plain".into(), features: vec!["x".into()], ..Default::default() };
    let tuned = abi::Model {
        name: "tuned".into(),
        features: vec!["x".into(), "y".into()],
        kind: "bagging".into(),
        trees: 1,
        depth: 2,
        samples: 3,
    };
    assert_eq!(reply.manifest.unwrap().models, [plain, tuned]);
}

#[test]
fn each_prediction_takes_a_round_and_samples_go_with_the_proposal() {
    let script: Script = |call| {
        call.teach("tuned", 9.0, [1.0, 2.0]);
        let first = call.predict("tuned", [[1.0, 2.0], [3.0, 4.0]])?;
        call.predict("plain", Vec::<[f64; 1]>::new())?;
        Ok([call.predict("plain", [[first[0]]])?, first].concat())
    };
    assert_eq!(decide(script, &[]), queries("tuned", &[1.0, 2.0, 3.0, 4.0]));
    assert_eq!(decide(script, &[&[5.0, f64::NAN]]), queries("plain", &[5.0]));

    let reply = decide(script, &[&[5.0, f64::NAN], &[6.0]]);
    let sample = abi::Rows { model: "tuned".into(), values: vec![1.0, 2.0], targets: vec![9.0] };
    assert_eq!((reply.samples, reply.queries), (vec![sample], vec![]));
    assert_eq!(reply.reason, "[Some(6.0), Some(5.0), None]");
}

#[test]
fn none_is_sent_as_nan() {
    let script: Script = |call| {
        call.teach("plain", None, [None]);
        Ok(Vec::new())
    };
    let sample = &decide(script, &[]).samples[0];
    assert!(sample.targets[0].is_nan() && sample.values[0].is_nan());
}

#[test]
fn the_host_is_asked_even_if_the_error_is_dropped_or_reworded() {
    let dropped: Script = |call| Ok(call.predict("plain", [[1.0]]).unwrap_or_default());
    let reworded: Script = |call| call.predict("plain", [[1.0]]).map_err(|_| "no".into());
    for script in [dropped, reworded] {
        assert_eq!(decide(script, &[]), queries("plain", &[1.0]));
    }
}

#[test]
fn rows_that_do_not_match_fail() {
    let changed = decide(|call| call.predict("plain", [[1.0]]), &[&[1.0, 2.0]]);
    assert_eq!(changed.status(), Status::Failed);
    assert!(changed.error.starts_with("the hook asked plain something else"), "{}", changed.error);
    let ragged = decide(|call| call.predict("tuned", [vec![1.0], vec![2.0, 3.0, 4.0]]), &[]);
    assert_eq!(ragged.error, "the rows for tuned differ in length");
}

#[test]
fn a_request_from_a_test_has_untrained_models() {
    let call = testing::batch(None).call;
    call.teach("plain", 1.0, [1.0]);
    assert_eq!(call.predict("plain", [[1.0], [2.0]]).unwrap(), [None, None]);
}
