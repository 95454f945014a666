"""A policy with a model of its own."""

from dataclasses import dataclass, replace

import phost


@dataclass
class Wholesale:
    """Learns a whole batch's latency on the CPU and on the GPU, and takes the faster."""

    MODELS = (phost.Model("latency", ["rows", "on_gpu"]),)

    explore: float = phost.setting(0.05, help="the share of batches that try a device at random")

    def place(self, request: phost.PlaceRequest) -> phost.Placement:
        for ran in request.outcomes:
            if ran.plan:
                on_gpu = any(ran.plan.devices[device].kind == phost.GPU for device in ran.devices)
                request.teach("latency", ran.latency_seconds, [ran.rows, on_gpu])
        cpu, gpu = request.predict("latency", [[request.rows, False], [request.rows, True]])

        # Equal predictions mean that the model cannot yet tell the two apart.
        if not request.no_exploring and (cpu == gpu or request.random.random() < self.explore):
            kind = request.random.choice([phost.CPU, phost.GPU])
            return replace(request.plan.all_on(kind), exploring=True)
        faster = cpu is not None and gpu is not None and gpu < cpu
        return request.plan.all_on(phost.GPU if faster else phost.CPU)


if __name__ == "__main__":
    phost.serve(Wholesale, "wholesale")
