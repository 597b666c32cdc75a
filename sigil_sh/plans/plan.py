"""A plan, as it is kept."""

from typing import Literal

from pydantic import BaseModel

State = Literal["to do", "begun", "done", "failed"]


class Step(BaseModel):
    text: str
    writes: bool
    """False for a step that only reads, and so is given no other tools."""
    state: State = "to do"
    result: str = ""
    """What it found or did, or why it failed."""

    @property
    def line(self) -> str:
        return f"[{'write' if self.writes else 'read'}] {self.text}"


Numbered = tuple[int, Step]


class Plan(BaseModel):
    objective: str
    cwd: str
    steps: list[Step] = []
    replans: int = 0
    owes_checks: bool = False
    """Whether its steps may have left changes that no check has passed."""
    turn_ids: list[str] = []
    """Forgetting one of these turns removes the plan."""

    @property
    def done(self) -> list[Step]:
        return [step for step in self.steps if step.state == "done"]

    @property
    def left(self) -> list[Step]:
        return [step for step in self.steps if step.state != "done"]

    def followed_by(self, steps: list[Step]) -> "Plan":
        """This plan, with `steps` in place of those that are left."""
        return self.model_copy(update={"steps": [*self.done, *steps]})

    def next_steps(self) -> list[Numbered]:
        """One that writes, or all that only read up to the next that writes."""
        found: list[Numbered] = []
        for number, step in enumerate(self.steps, 1):
            if step.state == "done":
                continue
            if step.writes:
                return found or [(number, step)]
            found.append((number, step))
        return found
