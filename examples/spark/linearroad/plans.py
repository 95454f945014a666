"""Placements, spelled with a letter for each operator: n for native, j for the JVM.

An operator comes after its inputs. Scans and sinks are left out, since they cannot move.
"""

import re
from collections.abc import Mapping

NODE = re.compile(r"^([ :+\-]*)(?:\*\(\d+\) )?(\w+)", re.MULTILINE)
LEFT_OUT = re.compile(r"^Scan$|ToColumnar|ColumnarToRow")
OPERATOR = re.compile(r"\.([a-z]+)(\d+)$")


def executed(plan: str) -> str:
    """Reads Spark's own text of an executed plan."""
    order: list[str] = []
    ancestors: list[tuple[str, str]] = []
    for indent, name in NODE.findall(plan):
        while ancestors and len(ancestors[-1][0]) >= len(indent):
            order.append(ancestors.pop()[1])
        ancestors.append((indent, name))
    order += [name for _, name in reversed(ancestors)]
    return "".join("n" if n.startswith("Comet") else "j" for n in order if not LEFT_OUT.search(n))


def chosen(devices: Mapping[str, str]) -> str:
    """Reads phost's answer, in which the plug-in has named an operator PLAN.KINDnumber."""
    operators = sorted(
        (int(number), kind, device)
        for name, device in devices.items()
        for kind, number in OPERATOR.findall(name)
    )
    return "".join(device[0] for _, kind, device in operators if kind not in ("scan", "sink"))
