"""Uses the service's page in headless Chromium: page.py URL TOKEN FIXTURES SCREENSHOT_FOLDER PID.

It ends by stopping the service, whose process is PID.
"""

import os
import shutil
import signal
import sys
from pathlib import Path

from playwright.sync_api import Locator, Page, expect, sync_playwright

url, token, fixtures, shots = sys.argv[1], sys.argv[2], Path(sys.argv[3]), Path(sys.argv[4])
SCRIPTED = b"""%PDF-1.4
1 0 obj<</Type/Catalog/Pages 2 0 R/OpenAction<</S/JavaScript/JS(app.alert(1))>>>>endobj
2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj
3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 99 99]>>endobj
trailer<</Root 1 0 R>>"""
MARKUP = "<img src=x onerror=alert(1)>.jpg"


def drop(page: Page, fixture: str, name: str) -> None:
    transfer = page.evaluate_handle(
        """([bytes, name]) => {
            const transfer = new DataTransfer();
            transfer.items.add(new File([new Uint8Array(bytes)], name));
            return transfer;
        }""",
        [list((fixtures / fixture).read_bytes()), name],
    )
    page.dispatch_event("#drop", "drop", {"dataTransfer": transfer})


def converts_a_dropped_photo_once_it_has_a_token(page: Page) -> None:
    drop(page, "library/photo.jpg", MARKUP)
    expect(page.get_by_role("status")).to_contain_text("needs a token")
    page.get_by_label("Token").fill("wrong")
    page.keyboard.press("Enter")
    expect(page.get_by_role("status")).to_contain_text("not accepted")
    page.get_by_label("Token").fill(f"Bearer {token}")
    page.get_by_label("Width").fill("300")
    page.get_by_role("button", name="Run").click()
    expect(page.locator("img")).to_have_js_property("naturalWidth", 300)
    expect(page.get_by_role("status")).to_have_text(MARKUP)
    for shown in ("JPEG, 320 × 240", "kB →", " ms ", "seccomp"):
        expect(page.locator("#figures")).to_contain_text(shown)
    page.screenshot(path=shots / "photo.png")


def shows_warnings_and_errors(page: Page) -> None:
    page.set_input_files("#file", fixtures / "cases/jpeg_no_eoi.jpg")
    expect(page.get_by_role("status")).to_have_text("jpeg_no_eoi.jpg")
    expect(page.locator("dt:text('Warnings') + dd")).not_to_have_text("None")
    drop(page, "cases/jpeg_cut_in_half.jpg", "half.jpg")
    expect(page.get_by_role("status")).to_contain_text("corrupt:")
    expect(page.locator("img")).to_have_count(0)


def does_each_job_on_a_pdf(page: Page) -> None:
    drop(page, "library/report.pdf", "report.pdf")
    page.get_by_label("Pages").fill("all")
    page.keyboard.press("Enter")
    expect(page.locator("img")).to_have_count(3)
    page.emulate_media(color_scheme="dark")
    page.screenshot(path=shots / "pages.png")
    page.select_option("#job", "sanitize")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download report.pdf").click()
    assert download.value.path().read_bytes().startswith(b"%PDF-")
    page.select_option("#job", "inspect")
    expect(page.locator("pre")).to_contain_text('"pages": 3')
    page.select_option("#job", "text")
    expect(page.locator("pre")).to_contain_text("Page 3")


def asks_for_a_password(page: Page) -> None:
    drop(page, "cases/pdf_password_given.pdf", "locked.pdf")
    page.get_by_label("PDF password").fill("test-user")
    page.keyboard.press("Enter")
    expect(page.get_by_role("status")).to_have_text("locked.pdf")


def figure(page: Page, term: str) -> Locator:
    return page.locator(f"dt:text-is('{term}') + dd")


def forgets_the_last_files_pages_and_password(page: Page) -> None:
    page.select_option("#job", "sanitize")
    drop(page, "library/report.pdf", "first.pdf")
    expect(page.get_by_label("PDF password")).to_have_value("")
    page.get_by_label("Pages").fill("1-2")
    page.keyboard.press("Enter")
    expect(figure(page, "Output")).to_have_text("PDF, 2 pages")
    drop(page, "library/report.pdf", "second.pdf")
    expect(page.get_by_label("Pages")).to_have_value("")
    expect(figure(page, "Output")).to_have_text("PDF, 3 pages")


def shows_a_pdfs_script(page: Page) -> None:
    page.select_option("#job", "inspect")
    page.set_input_files("#file", {"name": "scripted.pdf", "mimeType": "application/pdf", "buffer": SCRIPTED})
    expect(figure(page, "Active content")).to_have_text("JavaScript")
    expect(page.locator("#figures")).not_to_contain_text("None")


def takes_the_same_file_again_and_drops_an_old_result(page: Page) -> None:
    page.select_option("#job", "convert")
    for width in (100, 50):
        page.get_by_label("Width").fill(str(width))
        page.set_input_files("#file", fixtures / "library/photo.jpg")
        expect(page.locator("img")).to_have_js_property("naturalWidth", width)
        expect(page.locator("#file")).to_have_value("")
    page.get_by_label("Width").fill("0")
    drop(page, "library/report.pdf", "report.pdf")
    expect(page.get_by_role("status")).to_contain_text("Width:")
    expect(page.locator("img")).to_have_count(0)
    page.get_by_label("Width").fill("300")


def has_the_further_options_and_joins_files(page: Page) -> None:
    drop(page, "library/photo.jpg", "photo.jpg")
    page.get_by_text("More options").click()
    page.get_by_label("Watermark", exact=True).fill("logo")
    page.get_by_label("Blur").fill("1.5")
    for switch in ("Sharpen", "Trim borders", "Keep copyright"):
        page.get_by_label(switch).check()
    with page.expect_response(lambda response: "greyscale=on" in response.url) as answered:
        page.get_by_label("Greyscale").check()
    assert answered.value.ok and "watermark=logo" in answered.value.url, answered.value.url
    expect(page.get_by_role("status")).to_have_text("photo.jpg")
    page.screenshot(path=shots / "options.png", full_page=True)
    page.set_input_files("#file", [fixtures / "library/photo.jpg", fixtures / "library/report.pdf"])
    expect(figure(page, "Output")).to_have_text("PDF, 4 pages")


def fits_a_phone(page: Page) -> None:
    page.set_viewport_size({"width": 360, "height": 640})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.evaluate("scrollTo(0, 0)")
    drop(page, "cases/jpeg_cut_in_half.jpg", "half.jpg")
    expect(page.get_by_role("status")).to_contain_text("corrupt:")
    expect(page.get_by_role("status")).to_be_in_viewport(ratio=1)
    page.screenshot(path=shots / "phone.png")


def says_that_the_service_has_stopped(page: Page) -> None:
    os.kill(int(sys.argv[5]), signal.SIGKILL)
    drop(page, "library/photo.jpg", "photo.jpg")
    expect(page.get_by_role("status")).to_contain_text("cannot be reached")


def main() -> None:
    expect.set_options(timeout=30_000)
    faults: list[str] = []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", lambda line: None if "status of 4" in line.text else faults.append(line.text))
        page.on("request", lambda sent: None if url in sent.url else faults.append(f"fetched {sent.url}"))
        page.goto(url)
        converts_a_dropped_photo_once_it_has_a_token(page)
        shows_warnings_and_errors(page)
        does_each_job_on_a_pdf(page)
        asks_for_a_password(page)
        forgets_the_last_files_pages_and_password(page)
        shows_a_pdfs_script(page)
        takes_the_same_file_again_and_drops_an_old_result(page)
        has_the_further_options_and_joins_files(page)
        fits_a_phone(page)
        assert not faults, faults
        says_that_the_service_has_stopped(page)
    print("The page works.")


main()
