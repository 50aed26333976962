import pytest

from coursekit.grading.reports.content import ContentRenderer
from coursekit.grading.reports.markup import (
    IMAGE_PLACEHOLDER,
)
from tests.grading.reports.helpers import (
    encode_png,
    extract_text,
    parse_html,
)


def test_images_come_only_from_attachments_and_the_given_directories(tmp_path):
    (tmp_path / "own").mkdir()
    for path in (tmp_path / "own" / "my plot.png", tmp_path / "other.png"):
        path.write_bytes(b"picture")
    attachments = {"a.png": {"image/png": encode_png()}}
    text = "![](attachment:a.png) ![](my%20plot.png) ![other](../other.png)"
    images = parse_html(ContentRenderer([tmp_path / "own"]).render_prose(text, attachments)).select(
        "img"
    )
    assert [image.get("src") for image in images] == [
        f"data:image/png;base64,{encode_png()}",
        "data:image/png;base64,cGljdHVyZQ==",
        IMAGE_PLACEHOLDER,
    ]


@pytest.mark.parametrize(
    "outputs", [3, [3], [{}], [{"output_type": "error"}], [{"output_type": "x", "data": 1}]]
)
def test_damaged_outputs_get_a_notice(outputs):
    assert parse_html(ContentRenderer().render_outputs(outputs)).select("p.muted")


def test_a_progress_bar_shows_its_last_state_without_colour_codes():
    fragments = ["\r10%", "\r\x1b[32m100%\x1b[0m\n", "done\r\n"]
    outputs = [{"output_type": "stream", "text": text} for text in fragments]
    assert extract_text(parse_html(ContentRenderer().render_outputs(outputs))) == "100% done"
