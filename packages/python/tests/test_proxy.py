"""A service behind a real proxy, with TLS, a path of its own, and answers in chunks."""

import socket
import subprocess

import glovebox
import pytest
from support import COMMAND, PHOTO, REPORT, eventually, listening

CONFIG = """
daemon off; master_process off; pid pid; events {{}}
http {{
    access_log off; client_max_body_size 100k;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
    server {{
        listen 127.0.0.1:{port} ssl; ssl_certificate certificate; ssl_certificate_key key;
        location /box/ {{ proxy_pass {url}/; sub_filter_types *; sub_filter never-there never-there; }}
        location /site/ {{ return 200 "a page"; }}
    }}
}}
"""


def is_listening(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


def test_behind_nginx(tmp_path, monkeypatch):
    names = "-subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    make = f"openssl req -x509 -newkey rsa:2048 -nodes -keyout key -out certificate {names}"
    subprocess.run(make.split(), cwd=tmp_path, check=True, capture_output=True)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with listening([COMMAND, "serve", "--listen", "0"]) as (_, url):
        (tmp_path / "config").write_text(CONFIG.format(port=port, url=url))
        with subprocess.Popen(["/usr/sbin/nginx", "-p", tmp_path, "-c", "config", "-e", "stderr"]) as nginx:
            try:
                eventually(lambda: is_listening(port))
                with pytest.raises(glovebox.IoError, match="CERTIFICATE_VERIFY_FAILED"):
                    glovebox.Glovebox(f"https://127.0.0.1:{port}/box/").inspect(PHOTO)
                monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "certificate"))
                box = glovebox.Glovebox(f"https://127.0.0.1:{port}/box/")
                assert box.convert(PHOTO, width=64).data == glovebox.convert(PHOTO, width=64).data
                assert box.text(REPORT.read_bytes()).text == glovebox.text(REPORT).text
                with pytest.raises(glovebox.LimitError, match="413"):
                    box.inspect(bytes(1 << 20))
                with pytest.raises(glovebox.IoError, match="other than glovebox"):
                    glovebox.Glovebox(f"https://127.0.0.1:{port}/site").inspect(PHOTO)
            finally:
                nginx.terminate()
