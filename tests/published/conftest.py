import hashlib
import io
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

import plantcept
from plantcept import registry
from plantcept.interfaces import Download, Scan
from plantcept.published import PublishedDataset


def _zipped(files, compression=zipfile.ZIP_STORED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", compression) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


@pytest.fixture
def zipped():
    return _zipped


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server, wanted = self.server, self.headers.get("Range")
        server.ranges.append(wanted)
        body, tag = server.body, f'"{hashlib.sha256(server.body).hexdigest()}"'
        status = server.statuses.pop(0) if server.statuses else 200
        headers = {"ETag": tag, "Content-Type": server.content_type}
        if status == 200 and wanted and server.resumes and self.headers.get("If-Range", tag) == tag:
            start = int(wanted.removeprefix("bytes=").rstrip("-"))
            status, span = (206, f"{start}-{len(body) - 1}") if start < len(body) else (416, "*")
            headers["Content-Range"], body = f"bytes {span}/{len(body)}", body[start:]
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body[: server.cuts.pop(0) if server.cuts else None])

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    """Serves `body` on loopback. Each answer takes the next of `statuses`, and stops after the next of `cuts` bytes."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}/kale"
        server.ranges, server.cuts, server.statuses, server.resumes = [], [], [], True
        server.content_type = "application/zip"
        server.handle_error = lambda *_: None  # a client may hang up
        threading.Thread(target=server.serve_forever, args=[0.005]).start()
        yield server
        server.shutdown()


@pytest.fixture
def kale(server, monkeypatch):
    """The dataset `kale`, whose scans are any .xyz files, and which comes from `server`."""

    class Kale(PublishedDataset):
        name = "kale"
        layout = "scans as .xyz"
        downloads = (Download(server.url, "kale.zip"),)
        how_to_get = "Ask for kale.zip."

        def scans(self):
            found = self.once_each((path.stem, path) for path in self.files() if path.suffix == ".xyz")
            return [Scan(name, name, path=path) for name, path in found.items()]

        def read(self, scan):
            return plantcept.read(scan.path)

    load = registry.load
    monkeypatch.setattr(registry, "load", lambda kind, name: Kale if name == "kale" else load(kind, name))
    return Kale
