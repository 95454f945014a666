import math
import unittest
from datetime import timedelta
from types import SimpleNamespace

import phost
from phost import Assignment, Resources, Usage, testing
from phost._abi import policy_pb2 as abi
from tests.test_hooks import listener

CLUSTER = {
    "nodes": [
        {"name": "a", "cpu": 1, "memory_mb": math.inf},
        {"name": "b", "cpu": 2, "memory_mb": 512},
    ],
    "tasks": [{"name": "new"}, {"name": "count0", "operator": "count"}],
}
SCHEDULE = {
    "nodes": [-1, 1],
    "cpu": [math.nan, 0.5],
    "memory_mb": [64, math.nan],
    "traffic_from": [1],
    "traffic_to": [0],
    "tuples_per_second": [30],
    "used_cpu": [0, 0.75],
    "used_memory_mb": [math.nan, 100],
    "forecast_cpu": [1, 2, 3, 4],
    "forecast_memory_mb": [5, 6, 7, math.nan],
    "forecast_step_seconds": 60,
    "move_seconds": 10,
    "max_moves": 3,
    "stable_seconds": 1.5,
    "latency_seconds": math.nan,
}


class ScheduleTest(unittest.TestCase):
    def setUp(self):
        self.call, self.requests = listener("schedule", Assignment([None, 1], reason="why not"))

    def test_a_request_arrives_whole_and_its_cluster_is_kept(self):
        for shape in {"schedule": CLUSTER}, None:
            self.call(abi.OP_SCHEDULE, sequence=1, shape=shape, schedule=SCHEDULE)
        ahead = (Usage(1, 5), Usage(2, 6)), (Usage(3, 7), Usage(4, None))
        want = phost.ScheduleRequest(
            nodes=[
                phost.Node(
                    name="a", capacity=Resources(1, math.inf), used=Usage(0), forecast=ahead[0]
                ),
                phost.Node(
                    name="b", capacity=Resources(2, 512), used=Usage(0.75, 100), forecast=ahead[1]
                ),
            ],
            tasks=[
                phost.Task(name="new", needs=Usage(None, 64), node=None),
                phost.Task(name="count0", operator="count", needs=Usage(0.5, None), node=1),
            ],
            traffic=[phost.Traffic(1, 0, 30)],
            forecast_step=timedelta(minutes=1),
            move_seconds=10,
            max_moves=3,
            stable_for=timedelta(seconds=1.5),
        )
        self.assertEqual(self.requests, [want, want])
        self.assertEqual(want.loads(Assignment([1, 1])), [Resources(), Resources(0.5, 64)])

    def test_a_proposal_leaves_whole(self):
        got = self.call(abi.OP_SCHEDULE, shape={"schedule": CLUSTER}, schedule=SCHEDULE)
        self.assertEqual(got, abi.Reply(schedule={"nodes": [-1, 1]}, reason="why not"))

    def test_spreading_takes_the_emptiest_node_with_room(self):
        tasks = [(0.1, 0), (0.5, None), (0.2, None), (0.1, None), (0.5, None)]
        request = testing.cluster(cores=[0.3, 1], tasks=tasks)
        # 0.1 + 0.2 is a little over 0.3.
        spread = request.spread(request.unchanged().because("kept"))
        self.assertEqual(spread, Assignment([0, 1, 0, 1, None], reason="kept"))

    def test_a_test_fails_what_the_host_would_refuse(self):
        def ask(nodes):
            request = testing.cluster(cores=[1, 1], tasks=[(1.5, 0), (0.5, 1), (0.5, None)])
            return testing.schedule(SimpleNamespace(schedule=lambda _: Assignment(nodes)), request)

        self.assertEqual(ask([0, 1, 1]).nodes, [0, 1, 1], "a node may stay overfull")
        for nodes, message in [
            ([0], "gave 1 nodes for 3 tasks"),
            ([0, 1, 2], "put task2 on node 2"),
            ([0, None, 1], "lost task1"),
            ([0, 1, 0], "on node0, which has"),
            ([0, 1, None], "left out task2"),
        ]:
            with self.subTest(nodes), self.assertRaisesRegex(AssertionError, message):
                ask(nodes)
