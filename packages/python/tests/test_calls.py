"""The four operations, with a child and with a service."""

import asyncio
import io
import pickle
import re
import subprocess
import sys
from itertools import repeat

import glovebox
import pytest
from support import COMMAND, FIXTURES, LOCKED, PHOTO, REPORT, ROOT, listening


@pytest.fixture(scope="module")
def url():
    with listening([COMMAND, "serve", "--listen", "0", "--token", "sesame"]) as (_, address):
        yield address


@pytest.fixture(scope="module", params=["child", "service"])
def box(request):
    remote = {"url": request.getfixturevalue("url"), "token": "sesame"} if request.param == "service" else {}
    with glovebox.Glovebox(**remote) as made:
        yield made


def test_one_line_gives_what_the_command_gives():
    thumb = glovebox.convert(PHOTO.read_bytes(), format="webp", width=64)
    command = [COMMAND, "convert", PHOTO, "-o", "-", "--format", "webp", "--width", "64"]
    assert thumb.data == subprocess.run(command, capture_output=True, check=True).stdout
    assert (thumb.width, thumb.height, thumb.warnings) == (64, 48, [])
    assert (thumb.format, thumb.media_type, thumb.extension, thumb.facts.format) == (
        "webp",
        "image/webp",
        "webp",
        "jpeg",
    )


def test_every_shape_of_upload_gives_the_same(box):
    data = PHOTO.read_bytes()
    wanted = box.convert(data, width=32).data
    at_its_end = io.BytesIO()
    at_its_end.write(data)
    with PHOTO.open("rb") as file, subprocess.Popen(["cat", PHOTO], stdout=subprocess.PIPE) as cat:
        chunks = iter([data[:9], b"", data[9:]])
        for source in bytearray(data), memoryview(data), PHOTO, str(PHOTO), file, file, at_its_end, cat.stdout, chunks:
            assert box.convert(source, width=32).data == wanted, source
    assert at_its_end.tell() == len(data)


def test_options_take_python_values(box):
    options = {
        "crop": (0, 0, 40, 20),
        "rotate": 90,
        "sharpen": True,
        "greyscale": False,
        "max_bytes": "1MB",
        "blur": None,
    }
    cut = box.convert(PHOTO, format="png", quality=50, placeholders=True, **options)
    assert (cut.width, cut.height, [warning.kind for warning in cut.warnings]) == (40, 20, [])
    assert cut.placeholders.dominant.startswith("#")
    assert [warning.kind for warning in box.convert(PHOTO, gravity="north").warnings] == ["option_ignored"]


def test_variants_pages_and_several_files(box):
    sizes = box.convert(
        PHOTO, format="png", variants={"small": {"width": 16}, "large": {"width": 64, "format": "jpeg"}}
    )
    seen = {name: (box.inspect(output.data).width, output.media_type) for name, output in sizes.variants.items()}
    assert seen == {"small": (16, "image/png"), "large": (64, "image/jpeg")}
    assert [page.page for page in box.convert(REPORT, pages=[1, 3], width=20).outputs] == [1, 3]
    joined = box.convert([PHOTO, REPORT.read_bytes()], paper="a4", dpi=20)
    assert box.inspect(joined.data).pages == 1 + box.inspect(REPORT).pages


def test_facts_text_and_sanitize(box):
    assert box.inspect(REPORT).pdf.page_sizes[0].first == 1
    for file in REPORT, FIXTURES / "reports/pdf_hyphenated.pdf":
        assert (
            box.text(file).text
            == subprocess.run([COMMAND, "text", file], capture_output=True, check=True, text=True).stdout
        )
    assert box.text(REPORT).pages[0].words == []
    word = box.text(REPORT, words=True, pages=3).pages[0].words[1]
    assert (word.text, word.hidden, word.width > 0) == ("3", False, True)
    clean = box.sanitize(LOCKED, password="test-user", dpi=72)
    assert "encryption" in clean.removed and not box.inspect(clean.data).pdf.encrypted


def test_errors_are_typed_by_kind(box, tmp_path):
    with pytest.raises(glovebox.UnsupportedError) as refused:
        box.convert(b"<!doctype html><html></html>")
    copy = pickle.loads(pickle.dumps(refused.value))
    assert (copy.kind, copy.seems, copy.transient, str(copy)) == ("unsupported", "html", False, str(refused.value))
    faults = [
        (glovebox.CorruptError, None, PHOTO.read_bytes()[:2000], {}),
        (glovebox.PasswordError, "password", LOCKED, {"password": " wrong\r\n"}),
        (glovebox.LimitError, "`max_pixels`", PHOTO, {"max_pixels": 10}),
        (glovebox.UsageError, "`max_bytes`", PHOTO, {"max_bytes": "much"}),
        (glovebox.UsageError, "'widht'", PHOTO, {"widht": 3}),
        (glovebox.UsageError, "`width`", PHOTO, {"width": "3&format=png"}),
        (glovebox.UsageError, "`fit`", PHOTO, {"variants": {"a": {"fit": "cover,format=png"}}}),
        (glovebox.UsageError, "NoneType", None, {}),
        (glovebox.UsageError, "'rb'", io.StringIO("text"), {}),
        (glovebox.IoError, "No such file", tmp_path / "missing", {}),
    ]
    for error, words, source, options in faults:
        with pytest.raises(error, match=words):
            box.convert(source, **options)
    assert box.inspect(PHOTO).format == "jpeg"


def test_an_endless_upload_is_refused():
    with glovebox.Glovebox(max_input="1MB") as small:
        for source in bytes(8 << 20), repeat(bytes(1 << 16)):
            with pytest.raises(glovebox.LimitError, match="`max_input`"):
                small.inspect(source)


def test_a_streams_own_error_passes(box):
    def broken():
        yield PHOTO.read_bytes()
        raise ConnectionResetError("the uploader left")

    with pytest.raises(ConnectionResetError, match="the uploader left"):
        box.convert(broken())


def test_asyncio_has_all_four_and_takes_streams(box):
    async def chunks():
        yield PHOTO.read_bytes()

    async def calls():
        reader = asyncio.StreamReader()
        reader.feed_data(REPORT.read_bytes())
        reader.feed_eof()
        return await asyncio.gather(
            box.convert_async(chunks(), width=8),
            box.inspect_async(PHOTO),
            box.text_async(reader),
            box.sanitize_async(REPORT, pages=1, dpi=20),
        )

    thumb, facts, text, clean = asyncio.run(calls())
    assert (thumb.width, facts.format, text.text, clean.format) == (8, "jpeg", box.text(REPORT).text, "pdf")


def test_more_calls_than_the_queue_holds_all_get_their_own_answers():
    async def calls():
        return await asyncio.gather(*(glovebox.convert_async(PHOTO, width=1 + n % 50) for n in range(400)))

    assert [thumb.width for thumb in asyncio.run(calls())] == [1 + n % 50 for n in range(400)]


def test_a_service_that_refuses_or_is_gone(url, monkeypatch):
    monkeypatch.setenv("GLOVEBOX_URL", url)
    with pytest.raises(glovebox.UsageError, match="token"):
        glovebox.Glovebox().inspect(PHOTO)
    with pytest.raises(glovebox.UsageError, match="own settings"):
        glovebox.Glovebox(accept="png").inspect(PHOTO)
    with listening([COMMAND, "serve", "--listen", "0"]) as (_, address):
        gone = glovebox.Glovebox(address)
        gone.inspect(PHOTO)
    with pytest.raises(glovebox.IoError, match="cannot reach"):
        gone.inspect(PHOTO)


def test_other_systems_are_told_of_the_service(url, monkeypatch):
    monkeypatch.setattr("sys.platform", "darwin")
    with pytest.raises(glovebox.SandboxError, match="needs Linux.*GLOVEBOX_URL"):
        glovebox.Glovebox().inspect(PHOTO)
    assert glovebox.Glovebox(url, token="sesame").inspect(PHOTO).format == "jpeg"


def test_the_manuals_examples_run():
    code = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)
    done = subprocess.run([sys.executable, "-c", "".join(code)], cwd=PHOTO.parent, capture_output=True, check=True)
    assert done.stdout.endswith(b"unsupported html False\n")


def test_the_migration_guides_calls_run():
    calls = re.findall(r"`glovebox(\.\w+\(.*?\))`", (ROOT / "docs/migrating.md").read_text())
    assert len(calls) > 10
    with glovebox.Glovebox(watermarks={"logo": PHOTO}) as box:
        for call in calls:
            assert eval("box" + call, {"box": box, "upload": PHOTO, "other": REPORT}).warnings == [], call


def test_calls_can_share_a_file():
    large = io.BytesIO(glovebox.convert(PHOTO, format="png", width=2000, enlarge=True, effort=0).data)
    assert len(large.getvalue()) > 1 << 19

    async def calls():
        return await asyncio.gather(*(glovebox.convert_async(large, width=8) for _ in range(8)))

    assert len({thumb.data for thumb in asyncio.run(calls())}) == 1
