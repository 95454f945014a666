import math
import sys
import unittest
from dataclasses import dataclass, field, make_dataclass
from datetime import timedelta

import phost
from phost._abi import policy_pb2 as abi
from phost._abi.manifest_pb2 import Manifest, Setting
from phost._rpc.instance import KEPT_SHAPES, Instance
from phost._rpc.manifest import describe

PLAN = {
    "devices": [{"name": "cpu", "kind": "cpu"}, {"name": "gpu0", "kind": "gpu", "card": "GPU-1"}],
    "operators": [{"name": "scan", "kind": "Scan"}, {"name": "join", "kind": "Join"}],
    "edges": [{"from": 0, "to": 1}],
    "allowed": [True, False, True, True],
    "forbidden": [False, False, True, False],
}


def start(policy):
    """Return a function that calls a new instance."""
    instance = Instance(policy, describe(policy, "mine", "1.2"))

    def call(op, **request):
        return abi.Reply.FromString(instance.call(op, abi.Request(**request).SerializeToString()))

    return call


def placer(decide):
    return start(make_dataclass("Policy", [], namespace={"place": staticmethod(decide)}))


@dataclass
class Tunable:
    """Has a setting of each type.

    This line is not in the summary.
    """

    flag: bool = False
    count: int = phost.setting(3, help="how many")
    share: float = 1
    label: "str" = "x"
    wait: timedelta = timedelta(days=1000, microseconds=1)
    state: bytes = field(default=b"", init=False, repr=False)

    def __post_init__(self):
        if self.count < 0:
            raise ValueError("count is negative")
        if self.label == "crash":
            raise KeyError(self.label)

    def save(self):
        return self.state + repr(self).encode()

    def load(self, state):
        self.state = state


class SettingsTest(unittest.TestCase):
    def test_the_manifest_comes_from_the_class(self):
        want = Manifest(
            name="mine",
            version="1.2",
            summary="Has a setting of each type.",
            settings=[
                Setting(name="flag", bool_value=False),
                Setting(name="count", int_value=3, help="how many"),
                Setting(name="share", float_value=1),
                Setting(name="label", string_value="x"),
                Setting(name="wait", duration_ns=86_400_000_000_001_000),
            ],
        )
        self.assertEqual(start(Tunable)(abi.OP_DESCRIBE).manifest, want)

    def test_methods_give_the_hooks_and_no_docstring_gives_no_summary(self):
        manifest = placer(print)(abi.OP_DESCRIBE).manifest
        self.assertEqual((manifest.hooks, manifest.summary), (["place"], ""))

    def test_a_class_that_is_unfit_is_told_why(self):
        for policy, message in [
            (object, "marked @dataclass"),
            (Tunable(), "marked @dataclass"),
            (make_dataclass("P", [("seen", list[int])]), r"seen must be one of .*init=False"),
            (make_dataclass("P", [("rows", int)]), "rows needs a default of type int"),
            (make_dataclass("P", [("rows", int, 0.5)]), "rows needs a default of type int"),
        ]:
            with self.subTest(message), self.assertRaisesRegex(TypeError, message):
                describe(policy, "mine", "")

    def test_settings_and_state_reach_the_policy(self):
        call = start(Tunable)
        settings = [
            Setting(name="flag", bool_value=True),
            Setting(name="count", int_value=0),
            Setting(name="share", float_value=0.5),
            Setting(name="label", string_value="é"),
            Setting(name="wait", duration_ns=1_500_000_000),
        ]
        self.assertEqual(call(abi.OP_CONFIGURE, settings=settings), abi.Reply())
        self.assertEqual(call(abi.OP_LOAD, state=b"old "), abi.Reply())
        want = Tunable(True, 0, 0.5, "é", timedelta(seconds=1.5))
        self.assertEqual(call(abi.OP_SAVE).state.decode(), f"old {want}")

    def test_a_refusal_has_no_stack_and_a_crash_has_one(self):
        call = start(Tunable)
        refusal = call(abi.OP_CONFIGURE, settings=[Setting(name="count", int_value=-1)])
        self.assertEqual(refusal, abi.Reply(status=abi.STATUS_FAILED, error="count is negative"))
        crash = call(abi.OP_CONFIGURE, settings=[Setting(name="label", string_value="crash")])
        self.assertEqual((crash.status, crash.error), (abi.STATUS_FAILED, "KeyError: 'crash'"))
        self.assertIn("in __post_init__", crash.stack)
        self.assertNotIn("in _configure", crash.stack)


class HookTest(unittest.TestCase):
    def setUp(self):
        self.requests = []
        self.call = placer(self.remember)

    def remember(self, request):
        self.requests.append(request)
        return request.plan.all_on(phost.GPU)

    def test_a_request_arrives_whole(self):
        group = {"operators": [0, 2], "seconds": 1.5}
        ran = {"rows": 9, "devices": [0, 1], "operator_seconds": [math.nan, 2], "edge_seconds": [3]}
        self.call(
            abi.OP_PLACE,
            sequence=5,
            time_ns=2_500_000_000,
            seed=2**64 - 1,
            shape_id=7,
            shape={"place": PLAN},
            features=[{"name": "lag", "value": 1.5}],
            notes=[{"hook": abi.OP_CLOCK, "data": b"hot"}, {"hook": 99, "data": b"new"}],
            place={
                "rows": -1,
                "estimated": True,
                "operator_seconds": [1, math.nan, 3, 4],
                "edge_seconds": [0, 5, math.nan, 0],
                "given": True,
                "operator_samples": [1, 0, 2, 3],
                "edge_samples": [4, 5, 0, 6],
                "trained_batches": 20,
                "explored_batches": 2,
                "no_exploring": True,
                "core_mhz": [math.nan, 1200],
                "memory_mhz": [math.nan, 810],
                "max_power_w": 90,
                "outcomes": [
                    {"sequence": 4, "shape_id": 7, "chosen_by": "me", "latency_seconds": 6, **ran},
                    {"shape_id": 8, "latency_seconds": math.nan, "groups": [group]},
                ],
            },
        )
        (got,) = self.requests
        plan = got.plan
        self.assertEqual(
            plan.devices, (phost.Device("cpu", "cpu"), phost.Device("gpu0", "gpu", "GPU-1"))
        )
        self.assertEqual(
            plan.operators,
            (phost.Operator("scan", "Scan", {0}), phost.Operator("join", "Join", {0, 1})),
        )
        self.assertEqual(plan.edges, (phost.Edge(0, 1, {(1, 0)}),))
        stranger = got.outcomes.pop()
        self.assertEqual((stranger.plan, stranger.latency_seconds), (None, None))
        self.assertEqual(stranger.groups, (phost.OperatorGroup((0, 2), 1.5),))
        outcome = phost.PlaceOutcome(
            sequence=4,
            plan=plan,
            chosen_by="me",
            rows=9,
            devices=(0, 1),
            operator_seconds=(None, 2),
            edge_seconds=(3,),
            latency_seconds=6,
        )
        want = phost.PlaceRequest(
            sequence=5,
            time=timedelta(seconds=2.5),
            seed=2**64 - 1,
            features={"lag": 1.5},
            notes={"clock": b"hot", "99": b"new"},
            plan=plan,
            rows=None,
            estimated=True,
            operator_seconds=[[1, None], [3, 4]],
            edge_seconds=[[[0, 5], [None, 0]]],
            given=True,
            operator_samples=[[1, 0], [2, 3]],
            edge_samples=[[[4, 5], [0, 6]]],
            trained_batches=20,
            explored_batches=2,
            no_exploring=True,
            core_mhz=[None, 1200],
            memory_mhz=[None, 810],
            power_w=[None, None],
            max_power_w=90,
            outcomes=[outcome],
        )
        self.assertEqual(got, want)

    def test_a_proposal_leaves_whole(self):
        for note in None, b"", b"busy":
            placement = phost.Placement([0, 1], exploring=True, approximate=True, note=note)
            call = placer(lambda _, placement=placement: placement.because("why not"))
            want = abi.Reply(
                place={"devices": [0, 1]},
                reason="why not",
                exploring=True,
                approximate=True,
                note=note,
            )
            self.assertEqual(call(abi.OP_PLACE, shape={"place": PLAN}), want)

    def test_the_seed_decides_the_random_numbers(self):
        for seed in 1, 1, 2:
            self.call(abi.OP_PLACE, seed=seed, shape={"place": PLAN})
        first, again, other = ([r.random.random(), r.random.random()] for r in self.requests)
        self.assertEqual(first, again)
        self.assertEqual(len({*first, *other}), 4)

    def test_the_latest_plans_are_kept(self):
        for shape_id in range(KEPT_SHAPES + 1):
            self.call(abi.OP_PLACE, shape_id=shape_id, shape={"place": PLAN})
        self.call(abi.OP_PLACE, shape_id=1)
        self.assertIs(self.requests[-1].plan, self.requests[1].plan)
        self.assertIn("never sent", self.call(abi.OP_PLACE, shape_id=0).error)

    def test_unknown_operations_are_unsupported(self):
        for op in abi.OP_UNSPECIFIED, abi.OP_SAVE, abi.OP_LOAD, abi.OP_CLOCK, 99:
            self.assertEqual(self.call(op), abi.Reply(status=abi.STATUS_UNSUPPORTED))
        self.assertEqual(start(Tunable)(abi.OP_PLACE).status, abi.STATUS_UNSUPPORTED)

    def test_whatever_goes_wrong_is_a_failure_with_a_stack(self):
        for decide, error in [
            (lambda _: int("x"), "ValueError: invalid literal"),
            (lambda _: sys.exit(4), "SystemExit: 4"),
            (lambda _: sys.exit("\udc80"), r"SystemExit: \udc80"),
            (lambda _: [0, 1], "place must return a phost.Placement, not list"),
            (lambda _: phost.Placement([0, -1]), "out of range"),
        ]:
            with self.subTest(error):
                reply = placer(decide)(abi.OP_PLACE, shape={"place": PLAN})
                self.assertEqual(reply.status, abi.STATUS_FAILED)
                self.assertIn(error, reply.error)
                self.assertIn("Traceback", reply.stack)
