"""HTTP by hand, for requests that no client library would send."""
import http.client
import select
import socket

from .api import Reply
from .polling import WAIT_LIMIT_S


def head(method, target, *headers, host="localhost"):
    """A request line and headers, each character as one byte."""
    lines = [f"{method} {target} HTTP/1.1", *([f"Host: {host}"] if host else []), *headers, "", ""]
    return "\r\n".join(lines).encode("latin-1")


class RawConnection:
    def __init__(self, port, host="127.0.0.1"):
        self.socket = socket.create_connection((host, port), WAIT_LIMIT_S)
        self._stream = self.socket.makefile("rb")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._stream.close()
        self.socket.close()

    def send(self, data):
        self.socket.sendall(data)
        return self

    def finish_sending(self):
        self.socket.shutdown(socket.SHUT_WR)

    def has_input(self, wait_s):
        return bool(select.select([self.socket], [], [], wait_s)[0])

    def reply(self, with_body=True):
        """The next reply, an interim one too. What follows it stays unread."""
        status_line = self._stream.readline()
        if not status_line:
            raise ConnectionError("closed without a reply")
        assert status_line.startswith(b"HTTP/1."), status_line
        status = int(status_line.split()[1])
        headers = http.client.parse_headers(self._stream)
        if not with_body or status in (100, 204):
            return Reply(status, headers, b"")
        length = headers["Content-Length"]
        return Reply(status, headers, self._stream.read(int(length)) if length else self.rest())

    def rest(self):
        """Everything up to the server's closing of the connection."""
        data = b""
        try:
            while more := self._stream.read1():
                data += more
        except ConnectionResetError:
            pass
        return data


def exchange(port, request):
    with RawConnection(port) as connection:
        return connection.send(request).reply()
