import math
import re
from xml.etree import ElementTree

from hypothesis import given, settings
from hypothesis import strategies as st

from acceptance.charts import plots
from acceptance.charts.canvas import Axis
from acceptance.charts.plots import Range, Rule, Series

VALUES = st.sampled_from([None, math.inf, math.nan, 0.0]) | st.floats(1e-9, 1e12)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(VALUES, max_size=6), st.text(max_size=40), st.booleans())
def test_any_values_and_labels_make_valid_svg(values, label, log):
    axis, rules = Axis(label, log=log), [Rule(1, label)]
    for chart in (
        plots.plot(label, axis, axis, [Series(label, list(enumerate(values)))], rules),
        plots.bars(label, axis, [(label, values)], [label], rules),
        plots.strips(label, axis, [(label, values)], rules),
        plots.ranges(label, axis, [Range(label, value, None, value) for value in values], rules),
        plots.cells(label, axis, [(label, "01")], {"1": (label, plots.RED)}),
    ):
        attributes = [value for mark in ElementTree.fromstring(chart.svg) for value in mark.attrib.values()]
        assert not [value for value in attributes if re.search("nan|inf", value)]


def test_bars_are_to_scale_from_zero():
    svg = plots.bars("", Axis(), [("a", [30]), ("b", [90])]).svg
    _, short, long = ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}rect")
    assert math.isclose(float(long.get("width")), 3 * float(short.get("width")), rel_tol=0.001)


def test_a_missing_value_breaks_a_line():
    svg = plots.plot("", Axis(), Axis(), [Series("", [(0, 1), (1, 2), (2, None), (3, 1), (4, 2)], "line")]).svg
    assert re.search(r' d="([^"]*)"', svg)[1].count("M") == 2
