import contextlib
import math
import unittest
from dataclasses import make_dataclass, replace

import phost
from phost import testing
from phost._abi import policy_pb2 as abi
from tests.test_instance import start


def decide(script, *answers):
    """Return the reply of a policy that runs a script, and gives the result as its reason."""
    hook = staticmethod(lambda request: phost.Training(reason=str(script(request))))
    call = start(make_dataclass("Policy", [], namespace={"train": hook}))
    return call(abi.OP_TRAIN, predictions=[{"values": values} for values in answers])


def queries(model, *values):
    return abi.Reply(queries=[{"model": model, "values": values}])


def declared(models):
    return start(make_dataclass("Policy", [], namespace={"MODELS": models}))(abi.OP_DESCRIBE)


class ModelTest(unittest.TestCase):
    def test_the_manifest_declares_them(self):
        plain = {"name": "plain", "features": ["x"]}
        tuned = {**plain, "name": "tuned", "kind": "bagging", "trees": 1, "depth": 2, "samples": 3}
        got = declared([phost.Model(**plain), phost.Model(**tuned)]).manifest.models
        self.assertEqual(got, abi.Reply(manifest={"models": [plain, tuned]}).manifest.models)

    def test_a_slip_in_a_declaration_is_named(self):
        with self.assertRaisesRegex(TypeError, "MODELS must be a list"):
            declared(phost.Model("lone", ["x"]))
        with self.assertRaisesRegex(TypeError, "must be a list of names"):
            phost.Model("plain", "rows")

    def test_each_prediction_takes_a_round_and_samples_go_with_the_proposal(self):
        def script(request):
            request.teach("a", 9, [1, True])
            first = request.predict("a", [[1, 2], [3, 4]])
            request.predict("b", [])
            return replace(request).predict("b", [[first[0]]]) + first

        self.assertEqual(decide(script), queries("a", 1, 2, 3, 4))
        self.assertEqual(decide(script, [5, math.nan]), queries("b", 5))
        sample = {"model": "a", "values": [1, 1], "targets": [9]}
        want = abi.Reply(train={}, reason="[6.0, 5.0, None]", samples=[sample])
        self.assertEqual(decide(script, [5, math.nan], [6]), want)

    def test_none_is_sent_as_nan(self):
        (sample,) = decide(lambda request: request.teach("a", None, [None])).samples
        self.assertTrue(math.isnan(sample.targets[0]) and math.isnan(sample.values[0]))

    def test_only_a_handler_of_everything_goes_on_and_the_host_is_asked_all_the_same(self):
        went_on = []
        for caught in Exception, BaseException:

            def script(request, caught=caught):
                with contextlib.suppress(caught):
                    request.predict("a", [[1]])
                went_on.append(caught)

            self.assertEqual(decide(script), queries("a", 1))
        self.assertEqual(went_on, [BaseException])

    def test_rows_that_do_not_match_fail(self):
        changed = decide(lambda request: request.predict("a", [[1]]), [1, 2])
        self.assertIn("the hook asked a something else", changed.error)
        ragged = decide(lambda request: request.predict("a", [[1], [2, 3, 4]]))
        self.assertIn("the rows for a differ in length", ragged.error)

    def test_a_request_from_a_test_has_untrained_models(self):
        request = testing.batch(loss=None)
        request.teach("a", 1, [1])
        self.assertEqual(request.predict("a", [[1], [2]]), [None, None])
