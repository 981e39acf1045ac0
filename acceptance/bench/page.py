"""A benchmark as one page: the four curves of an MLPerf Endpoints result, and the tables behind them."""

from collections.abc import Callable

from acceptance.bench import tables
from acceptance.bench.results import Curve, Point, Results
from acceptance.charts.canvas import Axis
from acceptance.charts.plots import Chart, Series, plot
from acceptance.reporting.pages import render

_MOST_TICKS = 12

Coordinate = Callable[[Point], float | None]


def bench_page(results: Results) -> str:
    sections = [
        {
            "name": name,
            "shape": tables.shape_words(curves[0].points[0]),
            "capacity": [curve.capacity_words for curve in curves if curve.capacity_words],
            "remarks": tables.remarks(curves),
            "charts": _charts(curves),
            "tables": [*([tables.side_by_side(results, curves)] if curves[1:] else []), *map(tables.run_table, curves)],
            "details": [list(tables.details(point)) for curve in curves for point in curve.points],
        }
        for name, curves in results.curves.items()
    ]
    simulated = any(point.simulated for point in results.points)
    return render("bench.html", results=results, sections=sections, simulated=simulated)


def _charts(curves: list[Curve]) -> list[Chart]:
    loads = sorted({point.load for curve in curves for point in curve.points})
    what = "arrival rate" if curves[0].points[0].workload.rate else "concurrency"
    ticks = {load: f"{load:g}" for load in loads} if 1 < len(loads) <= _MOST_TICKS else None
    load = Axis(what.capitalize(), log=loads[-1] >= 8 * loads[0], ticks=ticks), lambda point: point.load
    throughput = Axis("Output tokens/s"), lambda point: point.throughput
    interactivity = Axis("Tokens/s per user (1000 / p90 TPOT)"), lambda point: point.interactivity
    ttft = Axis("p99 time to first token, ms"), lambda point: point.figure("ttft_ms", "p99")

    def chart(title: str, x: tuple[Axis, Coordinate], y: tuple[Axis, Coordinate]) -> Chart:
        series = [
            Series(curve.points[0].label, [(at, y[1](p)) for p in curve.points if (at := x[1](p)) is not None])
            for curve in curves
        ]
        return plot(title, x[0], y[0], series)

    return [
        chart("Throughput against interactivity", interactivity, throughput),
        chart(f"Throughput against {what}", load, throughput),
        chart(f"Time to first token against {what}", load, ttft),
        chart(f"Interactivity against {what}", load, interactivity),
    ]
