"""Graphs that do less work give the same answers, and say what they leave out."""

import pytest

from checks import assert_all_match, run, write_data

PACKED = "packed tokens, merged products"
FIRST = "packed tokens, first token, merged products"


@pytest.mark.parametrize(
    ("model", "rewrites"),
    [
        ("classifier", FIRST),
        pytest.param("embedder", PACKED, marks=pytest.mark.full),
        pytest.param("tagger", PACKED, marks=pytest.mark.full),
        pytest.param("vit", "first token, merged products", marks=pytest.mark.full),
    ],
)
def test_rewrites_follow_what_the_head_reads(mlrace, heads, answers, model, rewrites):
    data = write_data(mlrace.folder, text=answers["texts"])
    stacks = ("onnxruntime", "fused=onnxruntime", "openvino")
    names = [one.split("=")[0] for one in stacks]
    flags = ["--set=fused:attention=fused", *(f"--set={name}:graph=packed" for name in names)]
    flags += [f"--data={heads}/pictures" if model == "vit" else data, "--batch=4"]
    case = run(mlrace, heads / model, stacks, *flags)
    assert_all_match(case, names)
    assert {one["effective"]["rewrites"] for one in case["results"].values()} == {rewrites}
