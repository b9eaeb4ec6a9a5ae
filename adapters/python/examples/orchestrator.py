"""Has Claude Code and Codex each review this folder, and Claude Code fix what they found.

Run it again after a crash: each task is taken up by its name, so none is done twice.
"""

import asyncio

from lastword import AsyncSupervisor
from lastword.types import AgentSpec

REVIEWERS: list[AgentSpec] = [{"kind": "claude"}, {"kind": "codex", "sandbox": "read-only"}]
FIXER: AgentSpec = {"kind": "claude", "permission_mode": "acceptEdits"}


async def run(supervisor: AsyncSupervisor, name: str, text: str, agent: AgentSpec) -> str | None:
    task = await supervisor.run_task(name, text, agent=agent, timeout_ms=600_000)
    report = task["report"]["text"] if task["report"] else None
    print(f"{name}: {task['outcome']}: {report or task['reason']}", flush=True)
    return report


async def main() -> None:
    async with await AsyncSupervisor.open("state") as supervisor:
        text = "Review the code in this folder, and report its worst bug."
        reviews = [run(supervisor, f"review-{agent['kind']}", text, agent) for agent in REVIEWERS]
        if findings := [report for report in await asyncio.gather(*reviews) if report]:
            await run(supervisor, "fix", "Fix these bugs:\n\n" + "\n\n".join(findings), FIXER)


asyncio.run(main())
