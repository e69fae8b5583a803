"""Profiles side by side, as a table."""

from collections.abc import Callable, Mapping

from hil.bench.models.profiling.stages import StageProfile
from hil.terminal import table

_TOTALS: dict[str, Callable[[StageProfile], float | None]] = {
    "step, mean": lambda profile: profile.step,
    "step, worst seen": lambda profile: profile.worst_step,
    "step, bound (static)": lambda profile: profile.bound,
    "classifier (once per window)": lambda profile: profile.classifier,
    "link, checksum and interrupts": lambda profile: profile.link,
}
_BYTES: dict[str, Callable[[StageProfile], float | None]] = {
    "peak stack": lambda profile: profile.peak_stack_bytes,
    "static RAM (static)": lambda profile: profile.image.static_ram_bytes,
    "engine flash (static)": lambda profile: profile.image.engine_flash_bytes,
}


def profile_text(profiles: Mapping[str, StageProfile]) -> str:
    """One column for each board."""
    columns = list(profiles.values())
    rows = [["Cycles per sample (emulated)", *profiles]]
    for name in columns[0].stages:
        if any(column.stages[name] for column in columns):
            shares = [
                (column.stages[name], column.stages[name] / column.step) for column in columns
            ]
            rows.append([f"  {name}", *(f"{own:,.0f} {share:4.0%}" for own, share in shares)])
    for heading, figures in ([], _TOTALS), ([[""], ["Bytes"]], _BYTES):
        rows += heading
        for name, read in figures.items():
            if values := [value for value in map(read, columns) if value is not None]:
                rows.append([name, *(f"{value:,.0f}     " for value in values)])
    filled = [row + [""] * (len(rows[0]) - len(row)) for row in rows]
    return "\n".join(table(filled, right=range(1, len(rows[0]))))
