"""Whatever a kernel sends, the client reads it into something valid and bounded."""

import json
import math

import nbformat
import pytest
from hypothesis import given
from hypothesis import strategies as st

from coursekit.grading.execution.protocol import messages
from coursekit.grading.execution.protocol.outputs import OutputBuffer

VALUE = st.sampled_from(["", "x", "x" * 5000, None, 3, [], ["x"], [None], {"a": 1}])
OUTPUT = st.fixed_dictionaries(
    {"output_type": st.sampled_from(["stream", "error", "display_data", "execute_result", "odd"])}
    | dict.fromkeys(("text", "ename", "evalue", "traceback"), VALUE)
    | {"name": st.sampled_from(["stdout", "stderr", 3])}
    | {"data": st.dictionaries(st.sampled_from(["text/plain", "image/png", "odd"]), VALUE)}
)


@given(st.lists(OUTPUT | VALUE, max_size=12))
def test_any_outputs_become_valid_and_small(outputs):
    buffer = OutputBuffer(1000, 6000)
    for output in outputs:
        buffer.add_output(output)
    cell = nbformat.from_dict({**nbformat.v4.new_code_cell(), "outputs": buffer.get_outputs()})
    nbformat.validate(nbformat.v4.new_notebook(cells=[cell]))
    assert len(str(buffer.get_outputs())) < 12_000


def test_a_reply_keeps_nan_and_infinity_and_loses_unpaired_surrogates():
    frame = messages.encode_message(messages.CaseReply({"value": [math.nan, math.inf, "\ud800"]}))
    nan, infinity, text = messages.decode_kernel_message(frame[messages.HEADER.size :]).reply[
        "value"
    ]
    assert (math.isnan(nan), infinity, text) == (True, math.inf, "?")


@pytest.mark.parametrize(
    "payload",
    [b"", b"[]", b"[" * 100_000, b'{"kind": "RunCell"}', b'{"kind": "CheckRequested", "name": 1}'],
    ids=range(5),
)
def test_an_invalid_message_raises_value_error(payload):
    with pytest.raises(ValueError):
        messages.decode_kernel_message(payload)


def test_an_errors_text_is_truncated():
    error = {"type_name": "E" * 999, "message": "x" * 9999}
    data = {
        "kind": "CellFinished",
        "outputs": [],
        "error": error,
        "result_text": None,
        "stderr": {},
    }
    decoded = messages.decode_kernel_message(json.dumps(data).encode()).error
    assert (len(decoded.type_name), len(decoded.message)) == (100, 1000)
