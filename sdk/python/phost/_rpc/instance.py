"""One object of a policy, answering the ABI's operations."""

import traceback
from functools import cached_property
from typing import Any

from phost._abi.manifest_pb2 import Manifest
from phost._abi.policy_pb2 import STATUS_FAILED, STATUS_UNSUPPORTED, Reply, Request
from phost._rpc.hook import op_name
from phost._rpc.manifest import HOOKS, arguments
from phost._rpc.model import decode_exchange, encode_rows

# Engines go back and forth between a few shapes, and an outcome may be for the one before.
KEPT_SHAPES = 8


class Instance:
    """Takes one call at a time, and decides for one hook."""

    def __init__(self, policy: type, manifest: Manifest) -> None:
        self._class = policy
        self._manifest = manifest
        self._shapes: dict[int, object] = {}

    @cached_property
    def _policy(self) -> Any:
        # The host need not configure a policy that has no settings.
        return self._class()

    def call(self, op: int, request: bytes) -> bytes:
        """Answer an encoded Request with an encoded Reply."""
        try:
            reply = self._answer(op_name(op), Request.FromString(request))
        except BaseException as error:  # even sys.exit, which would leave the call unanswered
            summary = f"{type(error).__name__}: {error}".removesuffix(": ")
            reply = _failure(summary, stack=_stack(error))
        return reply.SerializeToString()

    def _answer(self, op: str, request: Request) -> Reply:
        match op:
            case "describe":
                return Reply(manifest=self._manifest)
            case "configure":
                return self._configure(request)
            case "save" if hasattr(self._class, "save"):
                return Reply(state=self._policy.save())
            case "load" if hasattr(self._class, "load"):
                self._policy.load(request.state)
                return Reply()
            case hook if hook in self._manifest.hooks:
                return self._decide(hook, request)
        return Reply(status=STATUS_UNSUPPORTED)

    def _configure(self, request: Request) -> Reply:
        try:
            self._policy = self._class(**arguments(request.settings))
        except ValueError as refusal:
            # Without a stack, the host blames the settings and not the policy.
            return _failure(str(refusal), stack="")
        return Reply()

    def _decide(self, name: str, request: Request) -> Reply:
        hook = HOOKS[name]
        if hook.decode_shape and request.shape_id not in self._shapes:
            if not request.HasField("shape"):
                return _failure("the request names a shape that was never sent", stack="")
            if len(self._shapes) == KEPT_SHAPES:
                del self._shapes[next(iter(self._shapes))]
            self._shapes[request.shape_id] = hook.decode_shape(request.shape)
        asked, proposal = hook.decode_request(request, self._shapes), None
        exchange = asked._exchange = decode_exchange(request)
        try:
            proposal = getattr(self._policy, name)(asked)
        except BaseException:
            if not exchange.queries:
                raise
        # Whatever the hook made of a missing prediction, the host is asked for it: an
        # exception that has another cause will come again.
        if exchange.queries:
            return Reply(queries=encode_rows(exchange.queries))
        reply = hook.reply(name, proposal)
        reply.samples.extend(encode_rows(exchange.samples))
        return reply


def _stack(error: BaseException) -> str:
    """Format a traceback that starts in the policy, if it got that far."""
    start = error.__traceback__
    while start and start.tb_next and start.tb_frame.f_globals is globals():
        start = start.tb_next
    return "".join(traceback.format_exception(type(error), error, start))


def _failure(error: str, *, stack: str) -> Reply:
    return Reply(status=STATUS_FAILED, error=_encodable(error), stack=_encodable(stack))


def _encodable(text: str) -> str:
    """Escape the lone surrogates that a file's name may hold, and protobuf refuses."""
    return text.encode(errors="backslashreplace").decode()
