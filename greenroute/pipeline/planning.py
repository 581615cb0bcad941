"""From a request to a plan: the seven checks, then whatever overrides them."""

from collections.abc import Mapping

from msgspec import Struct, structs

from greenroute.chat import ChatRequest, Side
from greenroute.pipeline.cloud import Cloud
from greenroute.pipeline.events import Caller
from greenroute.pipeline.local import Local, beyond
from greenroute.pipeline.tool_loops import ToolLoops
from greenroute.privacy.gate import HOW_TO_SEND, Gate, Secret, objection
from greenroute.routing.decide import decide
from greenroute.routing.scorers import Scorer
from greenroute.routing.signals import read_signals
from greenroute.routing.types import Decision, LocalModel, Override, Signals, Task
from greenroute.settings import Settings
from greenroute.tuning.tuner import Tuner


class Plan(Struct):
    decision: Decision
    signals: Signals
    model: LocalModel
    cloud_model: str
    scorers: dict[str, tuple[float, Side]]
    secrets: tuple[Secret, ...]
    # Why a side must not be used at all, even if the other fails.
    local_barred: str | None
    cloud_barred: str | None = None
    private: bool = False
    # Whether a doubtful answer or a long queue is reason enough to go to the cloud.
    may_escalate: bool = True
    notice: str | None = None

    def override(self, route: Side, id: str, reason: str) -> None:
        self.decision = structs.replace(
            self.decision, route=route, reason=reason, override=Override(id, reason)
        )


def queue_reason(wait: float) -> str:
    return f"The local model is busy for about {wait:.0f} s more, so the cloud answers instead."


class Planner:
    def __init__(
        self,
        settings: Settings,
        local: Local,
        cloud: Cloud,
        gate: Gate,
        tuner: Tuner,
        scorers: Mapping[str, Scorer],
    ) -> None:
        self.settings = settings
        self.local = local
        self.cloud = cloud
        self.gate = gate
        self.tuner = tuner
        self.scorers = scorers
        self.tool_loops = ToolLoops()

    async def plan(self, request: ChatRequest, caller: Caller) -> Plan:
        settings = self.settings
        model = await self.local.model_for(request)
        signals = read_signals(request)
        device = self.local.engine.device
        decisions = {
            name: decide(
                signals,
                model,
                device,
                self.tuner.limits(model, name),
                scorer,
                settings.max_input_tokens,
            )
            for name, scorer in self.scorers.items()
        }
        plan = Plan(
            decision=decisions[self.tuner.scorer],
            signals=signals,
            model=model,
            cloud_model=settings.image_model
            if signals.task is Task.IMAGE
            else settings.cloud_model,
            scorers={name: (d.complexity, d.route) for name, d in decisions.items()},
            secrets=self.gate.scan(request),
            local_barred=beyond(model, signals),
        )
        if not _apply_choice_and_privacy(plan, request, caller):
            self._apply_kind_of_request(plan, request)
        self._apply_availability(plan, request)
        return plan

    def can_escalate(self, plan: Plan) -> bool:
        return plan.may_escalate and not self.cloud.unavailable(plan.cloud_model)

    def _apply_kind_of_request(self, plan: Plan, request: ChatRequest) -> None:
        loop_side = self.tool_loops.side_of(request)
        if loop_side is Side.CLOUD or (loop_side and not plan.local_barred):
            plan.may_escalate = False
            plan.override(loop_side, "tool_loop", "A tool loop stays on the side where it began.")
        elif request.tool_required and plan.decision.route is Side.LOCAL:
            plan.override(Side.CLOUD, "parameter", "Only the cloud can be made to call a tool.")
        elif plan.signals.background and not plan.local_barred:
            # Such a call embeds the chat, which may itself never have left the device.
            plan.may_escalate = False
            plan.override(Side.LOCAL, "background", "An app's housekeeping call stays local.")

    def _apply_availability(self, plan: Plan, request: ChatRequest) -> None:
        if plan.decision.route is Side.CLOUD:
            # Someone who asks for the cloud would rather wait than have it passed over untried.
            cause = self.cloud.unavailable(plan.cloud_model, last_resort=request.model == "cloud")
            if cause and not (
                plan.local_barred or self.local.unavailable(plan.model, last_resort=True)
            ):
                id = "budget" if self.cloud.budget_spent else "cloud_unavailable"
                plan.notice = f"This was meant for the cloud, but the local model answered. {cause}"
                reason = "This is for the cloud, which can't be used, so it stays local."
                plan.override(Side.LOCAL, id, reason)
        elif plan.cloud_barred or self.cloud.unavailable(plan.cloud_model):
            return
        elif cause := self.local.unavailable(plan.model):
            plan.notice = f"The cloud answered because the local model can't be used. {cause}"
            reason = "The local model can't be used, so this goes to the cloud."
            plan.override(Side.CLOUD, "local_unavailable", reason)
        elif plan.may_escalate:
            wait = self.local.queue.expected_wait()
            if wait > self.settings.max_wait_seconds:
                plan.notice = queue_reason(wait)
                plan.override(Side.CLOUD, "queue", plan.notice)


def _apply_choice_and_privacy(plan: Plan, request: ChatRequest, caller: Caller) -> bool:
    """Settle the route where the user has a say. Returns whether they had."""
    if caller.private_history and request.model in ("auto", "cloud"):
        id, reason = "private_history", "Earlier turns were local-only, so this stays local."
        fix = "Agree to share those turns, or start a new conversation."
    elif request.model == "cloud":
        plan.override(Side.CLOUD, "choice", "The cloud was asked for.")
        return True
    elif request.model != "auto":
        id, reason = "choice", "Only the local model was asked for."
        fix = 'Choose the model "auto" or "cloud" to allow the cloud.'
    elif plan.secrets:
        id, reason, fix = "privacy", objection(plan.secrets), HOW_TO_SEND
    else:
        return False
    plan.private = id != "choice"
    if plan.private and plan.decision.route is Side.CLOUD:
        plan.notice = reason
    plan.cloud_barred = f"{reason} {fix}"
    plan.may_escalate = False
    plan.override(Side.LOCAL, id, reason)
    return True
